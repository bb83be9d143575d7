#pragma once

#include "particles/configuration.hpp"

namespace sim::particles {

// Says whether a point is at least some distance from all the points of a growing list.
class Crowd {
 public:
  Crowd(const scenario::Box& box, double distance, const std::vector<Point>& points, double most_points);

  [[nodiscard]] bool has_room(const Point& point) const;
  // To follow each change to the end of the list.
  void add_last();
  void remove_last();

 private:
  using Cell = std::array<Int64, 3>;

  [[nodiscard]] Cell cell_of(const Point& point) const;
  [[nodiscard]] UInt64 wrapped(Int64 index, int axis) const;
  [[nodiscard]] UInt64 row_of(const Cell& cell) const;
  [[nodiscard]] std::size_t bucket_of(const Cell& cell) const;

  const scenario::Box& box_;
  double distance_;
  const std::vector<Point>& points_;
  Cell cells_{1, 1, 1};
  std::vector<int> newest_;  // in each bucket
  std::vector<int> older_;   // for each point, in its bucket
};

}  // namespace sim::particles
