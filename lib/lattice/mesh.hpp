#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "lattice/kernels/volume.hpp"

namespace sim::lattice {

// Triangles in fixed point, so that each line of cells passes through a closed surface an even number of times,
// exactly. The centre of cell i is at i*unit.
struct Mesh {
  static constexpr Int64 unit = 1 << 16;
  // In cells. Beyond this, products of coordinates would overflow.
  static constexpr double reach = 1 << 24;
  using Point = std::array<Int64, 3>;

  std::vector<std::array<Point, 3>> triangles;
  Point lowest;
  Point highest;
};

// Where a line of cells passes through a triangle.
struct Piercing {
  Cell before;  // the last cell on the line before it
  double way;   // from there to the next, above 0 and up to 1
  int facing;   // 1 or -1, by which side the line enters from
};

// For the lines along `link` that pass through some of a range of cells. The piercings themselves may lie beyond it.
void for_each_piercing(const Mesh& mesh, const Cell& link, const FieldRange& cells,
                       const std::function<void(const Piercing&)>& body);

struct Seams {
  Int64 open_edges = 0;  // with an odd number of triangles
  Mesh::Point one_open_edge{};
  bool is_oriented = true;  // each edge is run along as often one way as the other
};

Seams check_seams(const Mesh& mesh);

}  // namespace sim::lattice
