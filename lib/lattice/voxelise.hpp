#pragma once

#include "lattice/grid.hpp"
#include "lattice/mesh.hpp"

namespace sim::lattice {

// A mesh as cells.
struct Body {
  FieldRange cells;          // the part of the box that it reaches
  FieldRange held;           // those that this rank needs, counted from the first, and wrapping round their end
  std::vector<UInt8> holds;  // for each of those, with x fastest
  std::vector<UInt64> cuts;  // as Volume has them
};

// `links` has one of each opposite pair in the stencil. If the body `blocks`, it also takes the cells
// that are needed so that no flow passes through a part that is thinner than a cell. All ranks call it together,
// and each gets its own cells and `layers` around them.
Body voxelise(const Mesh& mesh, const Seams& seams, const Grid& grid, int layers, const std::vector<Cell>& links,
              bool blocks);

}  // namespace sim::lattice
