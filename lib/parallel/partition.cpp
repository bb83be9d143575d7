#include "parallel/partition.hpp"

#include <cmath>
#include <limits>

namespace sim::parallel {
namespace {

std::vector<double> even_cuts(double length, int blocks, double grain) {
  std::vector<double> cuts;
  for (int i = 0; i < blocks; ++i)
    cuts.push_back(grain > 0 ? grain * std::floor(length / grain * i / blocks + 1e-9) : length * i / blocks);
  cuts.push_back(length);
  return cuts;
}

bool has_room(const std::vector<double>& cuts, double narrowest) {
  const auto is_narrow = [&](double low, double high) { return high <= low || high - low < narrowest; };
  return cuts.size() == 2 || std::ranges::adjacent_find(cuts, is_narrow) == cuts.end();
}

}  // namespace

std::optional<Partition> Partition::choose(const Request& request) {
  std::optional<Partition> best;
  double least_cost = std::numeric_limits<double>::infinity();
  // Of equals the first is kept, which cuts the slowest axes.
  for (int x = 1; x <= request.ranks; ++x) {
    for (int y = 1; x * y <= request.ranks; ++y) {
      if (request.ranks % (x * y) != 0) continue;
      const Cell blocks{x, y, request.ranks / (x * y)};
      Partition candidate;
      double cost = 0;
      bool fits = true;
      for (int axis = 0; axis < 3; ++axis) {
        candidate.cuts.at(axis) = even_cuts(request.size.at(axis), blocks[axis], request.grain);
        fits &= has_room(candidate.cuts.at(axis), request.narrowest.at(axis));
        const int planes = blocks[axis] > 1 && request.periodic.at(axis) ? blocks[axis] : blocks[axis] - 1;
        if (planes > 0) cost += planes * request.cost.at(axis) / request.size.at(axis);
      }
      if (!fits || cost >= least_cost * (1 - 1e-9)) continue;
      best = candidate;
      least_cost = cost;
    }
  }
  return best;
}

Cell Partition::place(int of) const { return {of % blocks(0), of / blocks(0) % blocks(1), of / blocks(0) / blocks(1)}; }

}  // namespace sim::parallel
