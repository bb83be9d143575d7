#pragma once

#include <numbers>

#include "device/field.hpp"
#include "lattice/kernels/cell_word.hpp"
#include "parallel/partition.hpp"
#include "scenario/box.hpp"

namespace sim::lattice {

using formula::Expression;
using VectorFormula = std::array<Expression, 3>;

// It may be empty.
FieldRange overlap(const FieldRange& a, const FieldRange& b);
FieldRange grown(const FieldRange& range, const Cell& layers);

// The box, cut into cells, with a block of them for each rank.
struct Grid {
  scenario::Box box;
  double spacing = 0;
  Cell size{1, 1, 1};
  parallel::Partition blocks;
  int halo_layers = 0;  // that the state has room for

  [[nodiscard]] int dimensions() const { return box.dimensions; }
  [[nodiscard]] Int64 cells() const { return static_cast<Int64>(size[0]) * size[1] * size[2]; }
  [[nodiscard]] FieldRange every_cell() const { return FieldShape{.size = size}.interior(); }
  [[nodiscard]] Extent extent() const;
  // `layers` along each axis that the box has.
  [[nodiscard]] Cell ghosts(int layers) const { return {layers, layers, dimensions() == 3 ? layers : 0}; }
  [[nodiscard]] bool is_cut(int axis) const { return blocks.blocks(axis) > 1; }
  // `layers` along each axis that is cut, and `elsewhere` along the box's others.
  [[nodiscard]] Cell margin(int layers, int elsewhere = 0) const;
  [[nodiscard]] FieldRange own_cells(int rank = parallel::rank()) const;
  // With this many layers of other ranks' cells.
  [[nodiscard]] FieldRange near_cells(int layers, int rank = parallel::rank()) const;
  // Of one number for each of this rank's cells.
  [[nodiscard]] FieldShape shape(std::size_t element_bytes, const Cell& ghost_layers) const;
  [[nodiscard]] FieldShape word_shape() const { return shape(sizeof(int), ghosts(most_fused_steps)); }
  [[nodiscard]] double centre(int axis, int index) const;

  // Adds x, y and z, and keys random draws on the cell's number if it is `numbered`, or else on the place. On the host,
  // slots 0 to 2 hold the position in cells from the box's corner, and slot 3 the cell's number.
  void define_position(formula::Scope& scope, bool numbered) const;
};

Grid read_grid(const scenario::Stage& stage);

// The one place where the user's units meet the lattice's. Each is the size of the lattice's unit in the user's.
struct Units {
  double length;
  double time;
  double density;

  [[nodiscard]] double velocity() const { return length / time; }
  [[nodiscard]] double acceleration() const { return velocity() / time; }
  [[nodiscard]] double viscosity() const { return length * velocity(); }
  // Of a unit of excess density. The speed of sound squared is 1/3.
  [[nodiscard]] double pressure() const { return density * velocity() * velocity() / 3; }
  [[nodiscard]] double mass(int dimensions) const { return density * length * length * (dimensions == 3 ? length : 1); }

  template <class Number>
  [[nodiscard]] Number tau(const Number& kinematic_viscosity) const {
    return 0.5 + kinematic_viscosity * (3 / viscosity());
  }
  [[nodiscard]] double mach(double speed) const { return speed / velocity() * std::numbers::sqrt3; }
};

}  // namespace sim::lattice
