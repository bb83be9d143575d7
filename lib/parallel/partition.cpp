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
      Partition candidate{.periodic = request.periodic};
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

int Partition::rank_at(const Cell& where) const {
  int found = 0;
  for (int axis = 2; axis >= 0; --axis) {
    const int count = blocks(axis);
    const int inside = (where[axis] % count + count) % count;
    if (inside != where[axis] && !periodic.at(axis)) return nobody;
    found = found * count + inside;
  }
  return found;
}

int Partition::neighbour(const Cell& shift) const {
  const Cell here = place();
  return rank_at({here[0] + shift[0], here[1] + shift[1], here[2] + shift[2]});
}

Route Partition::route(const Cell& shift) const {
  return {neighbour(shift), neighbour({-shift[0], -shift[1], -shift[2]})};
}

int Partition::owner(const Point& point) const {
  Cell where{};
  for (int axis = 0; axis < 3; ++axis) {
    const std::span inner = std::span(cuts.at(axis)).subspan(1, blocks(axis) - 1);
    where[axis] = static_cast<int>(std::ranges::upper_bound(inner, point.at(axis)) - inner.begin());
  }
  return rank_at(where);
}

}  // namespace sim::parallel
