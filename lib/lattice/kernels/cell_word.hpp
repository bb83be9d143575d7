#pragma once

#include "device/kernels/field.hpp"

namespace sim::lattice {

// One integer tells a sweep all it needs of a cell. Plain fluid with no wall beside it is 0.
//
// The low bits number the cell's dynamics: first each kind of fluid, then the solids below. The bits above are, for
// fluid, the directions that would arrive from a solid; for a moving solid, where it lies.
namespace word {

constexpr int dynamics_bits = 6;
constexpr int dynamics_mask = (1 << dynamics_bits) - 1;

// Counted from the first dynamics that is not a fluid.
constexpr int resting_solid = 0;
constexpr int moving_face = 1;
constexpr int first_moving_mask = 2;

constexpr int blocked(int direction) { return static_cast<int>(1U << (dynamics_bits - 1 + direction)); }
constexpr int any_blocked = ~dynamics_mask;

// Faces are numbered x-, x+, y-, y+, z-, z+.
constexpr int beyond_face(int face) { return 1 << (dynamics_bits + face); }
constexpr int pushes_fluid = beyond_face(6);

}  // namespace word

// The most steps that one sweep can fuse, and so the number of ghost layers of words.
constexpr int most_fused_steps = 4;

// A place in lattice units, from the box's lowest corner. Formulas read it as `element`.
template <class T>
struct Site {
  Array<T, 3> position;
};

// Adds the number that keys random draws.
struct NumberedSite : Site<double> {
  double id;
};

constexpr Int64 cell_number(const Cell& cell, const Cell& size) {
  return cell[0] + size[0] * (cell[1] + static_cast<Int64>(size[1]) * cell[2]);
}

constexpr Cell numbered_cell(Int64 number, const Cell& size) {
  const Int64 row = number / size[0];
  return {static_cast<int>(number % size[0]), static_cast<int>(row % size[1]), static_cast<int>(row / size[1])};
}

template <class T>
constexpr Site<T> centre_of(const Cell& cell) {
  return {static_cast<T>(cell[0]) + T(0.5), static_cast<T>(cell[1]) + T(0.5), static_cast<T>(cell[2]) + T(0.5)};
}

constexpr NumberedSite numbered_centre_of(const Cell& cell, const Cell& size) {
  return {centre_of<double>(cell), static_cast<double>(cell_number(cell, size))};
}

struct Extent {
  Cell size;
  Array<int, 3> periodic;

  // The cell that a ghost is the periodic image of. Beyond a wall it is the ghost itself.
  [[nodiscard]] constexpr int original(int index, int axis) const {
    return periodic[axis] != 0 ? wrap(index, size[axis]) : index;
  }
  [[nodiscard]] constexpr Cell original(const Cell& cell) const {
    return {original(cell[0], 0), original(cell[1], 1), original(cell[2], 2)};
  }
  [[nodiscard]] constexpr Cell wrapped(const Cell& cell) const {
    return {wrap(cell[0], size[0]), wrap(cell[1], size[1]), wrap(cell[2], size[2])};
  }
};

}  // namespace sim::lattice
