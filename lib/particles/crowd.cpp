#include "particles/crowd.hpp"

#include <bit>
#include <cmath>

namespace sim::particles {

Crowd::Crowd(const scenario::Box& box, double distance, const std::vector<Point>& points, double most_points)
    : box_(box),
      distance_(distance),
      points_(points),
      newest_(std::bit_ceil(static_cast<std::size_t>(4 * most_points)), -1) {
  for (int axis = 0; axis < box.dimensions; ++axis)
    cells_.at(axis) = static_cast<Int64>(std::clamp(box.size.at(axis) / distance, 1.0, 1e6));
  while (older_.size() < points.size()) add_last();
}

bool Crowd::has_room(const Point& point) const {
  const Cell centre = cell_of(point);
  // The point's own cell comes first, since a clash is likeliest there. All are read before any is followed, so that
  // the waits for memory overlap.
  const std::array<Int64, 3> steps{0, 1, -1};
  std::array<int, 27> newest{};
  int found = 0;
  for (int k = 0; k < (box_.dimensions == 3 ? 3 : 1); ++k) {
    for (const Int64 j : steps) {
      const UInt64 row = row_of({0, centre[1] + j, centre[2] + steps[k]});
      for (const Int64 i : steps) {
        newest[found] = newest_[(row + wrapped(centre[0] + i, 0)) & (newest_.size() - 1)];
        found += newest[found] >= 0 ? 1 : 0;
      }
    }
  }
  for (const int first : std::span(newest).first(found)) __builtin_prefetch(&points_[first]);
  for (const int first : std::span(newest).first(found)) {
    for (int other = first; other >= 0; other = older_[other]) {
      double square = 0;
      for (int axis = 0; axis < box_.dimensions; ++axis) {
        double gap = point[axis] - points_[other][axis];
        if (box_.periodic[axis] && 2 * std::abs(gap) > box_.size[axis])
          gap -= box_.size[axis] * std::rint(gap / box_.size[axis]);
        square += gap * gap;
      }
      // Neighbours along a chain may be exactly this far apart.
      if (square < distance_ * distance_ * (1 - 1e-12)) return false;
    }
  }
  return true;
}

void Crowd::add_last() {
  const auto point = static_cast<int>(older_.size());
  older_.push_back(std::exchange(newest_[bucket_of(cell_of(points_[point]))], point));
}

void Crowd::remove_last() {
  newest_[bucket_of(cell_of(points_[older_.size() - 1]))] = older_.back();
  older_.pop_back();
}

Crowd::Cell Crowd::cell_of(const Point& point) const {
  Cell cell{};
  for (int axis = 0; axis < box_.dimensions; ++axis) {
    const double share = (point[axis] - box_.origin[axis]) / box_.size[axis];
    cell[axis] =
        std::min(static_cast<Int64>((share - std::floor(share)) * static_cast<double>(cells_[axis])), cells_[axis] - 1);
  }
  return cell;
}

UInt64 Crowd::wrapped(Int64 index, int axis) const {
  return wrap(static_cast<int>(index), static_cast<int>(cells_[axis]));
}

// Cells along x share a cache line, and rows are scattered.
UInt64 Crowd::row_of(const Cell& cell) const {
  return (wrapped(cell[1], 1) + cells_[1] * wrapped(cell[2], 2)) * 0x9E3779B97F4A7C15ULL >> 24;
}

std::size_t Crowd::bucket_of(const Cell& cell) const { return (row_of(cell) + cell[0]) & (newest_.size() - 1); }

}  // namespace sim::particles
