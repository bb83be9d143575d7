#pragma once

#include "device/kernels/field.hpp"

namespace sim::lattice {

// One integer tells a sweep all it needs of a cell. Plain fluid with no wall beside it is 0.
//
// The low bits number the cell's dynamics: first each kind of fluid, then the solids below. The bits above are, for
// fluid, the directions that would arrive from a solid, or else the number of its Links; for a solid, where it lies.
// Inlets and outlet masks count as solids. One is active if it sends anything of its own.
namespace word {

constexpr int dynamics_mask = 31;
constexpr int linked = 32;
constexpr int dynamics_bits = 6;
constexpr int most_links = (1 << (32 - dynamics_bits)) - 1;

// Counted from the first dynamics that is not a fluid.
constexpr int resting_solid = 0;
constexpr int active_face = 1;
constexpr int first_active_mask = 2;

constexpr int blocked(int direction) { return static_cast<int>(1U << (dynamics_bits - 1 + direction)); }
// For testing a set of directions, which never has `linked`. CUDA 13.0's assembler merges tests of single bits, and can
// then mistake a bit for the one in the same place of the next byte. It leaves a test of two bits alone.
constexpr int test_for(int direction) { return blocked(direction) | linked; }
constexpr int any_blocked = ~(dynamics_mask | linked);

// Faces are numbered x-, x+, y-, y+, z-, z+.
constexpr int beyond_face(int face) { return 1 << (dynamics_bits + face); }
constexpr int pushes_fluid = beyond_face(6);
// Of a solid that no fluid touches.
constexpr int buried = beyond_face(7);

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
#ifndef __CUDACC_RTC__
  // Dividing is much quicker in 32 bits, which a GPU sees for itself.
  if (const auto short_number = static_cast<UInt32>(number); short_number == number) {
    const UInt32 row = short_number / size[0];
    return {static_cast<int>(short_number % size[0]), static_cast<int>(row % size[1]), static_cast<int>(row / size[1])};
  }
#endif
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

constexpr Cell shifted(const Cell& cell, const Cell& shift) {
  return {cell[0] + shift[0], cell[1] + shift[1], cell[2] + shift[2]};
}

constexpr Cell reversed(const Cell& shift) { return {-shift[0], -shift[1], -shift[2]}; }

constexpr bool contains(const FieldRange& range, const Cell& cell) {
  bool is_within = true;
  unroll<3>([&]<int A>() { is_within &= cell[A] >= range.first[A] && cell[A] < range.first[A] + range.extent[A]; });
  return is_within;
}

// Counted within a range that contains it.
constexpr Int64 number_within(const FieldRange& range, const Cell& cell) {
  return cell_number(shifted(cell, reversed(range.first)), range.extent);
}

// The cell that direction i arrives from.
template <class S>
constexpr Cell upstream(const Cell& cell, int i) {
  return {cell[0] - S::c(i, 0), cell[1] - S::c(i, 1), cell[2] - S::c(i, 2)};
}

constexpr int faces_of_axes(int axes) { return 3 * ((axes & 1) | (axes & 2) << 1 | (axes & 4) << 2); }
constexpr int axes_of_faces(int faces) {
  return ((faces & 3) != 0 ? 1 : 0) | ((faces & 12) != 0 ? 2 : 0) | ((faces & 48) != 0 ? 4 : 0);
}

// The whole box. Cells have the same coordinates on every rank, and a halo's carry on past a periodic face.
struct Extent {
  Cell size;
  Array<int, 3> periodic;
  Array<int, 3> is_cut{};  // between ranks
  // The cells whose state this rank holds, with its halo.
  Cell first_held{};
  Cell held = size;

  // The cell that a ghost is the periodic image of. Beyond a wall it is the ghost itself.
  [[nodiscard]] constexpr int original(int index, int axis) const {
    return periodic[axis] != 0 ? wrap(index, size[axis]) : index;
  }
  [[nodiscard]] constexpr Cell original(const Cell& cell) const {
    return {original(cell[0], 0), original(cell[1], 1), original(cell[2], 2)};
  }
  // The same along the axes that have no halo. So this rank holds it, if it is near.
  [[nodiscard]] constexpr Cell stand_in(Cell cell) const {
    unroll<3>([&]<int A>() { cell[A] = is_cut[A] != 0 ? cell[A] : original(cell[A], A); });
    return cell;
  }
  // A bit for each face that a cell lies beyond.
  [[nodiscard]] constexpr int faces_crossed(const Cell& cell) const {
    int faces = 0;
    unroll<3>([&]<int A>() {
      faces |= periodic[A] != 0 ? 0 : (cell[A] < 0 ? 1 : cell[A] >= size[A] ? 2 : 0) << 2 * A;
    });
    return faces;
  }
  // A bit for each face that a cell lies just inside.
  [[nodiscard]] constexpr int faces_beside(const Cell& cell) const {
    int faces = 0;
    unroll<3>([&]<int A>() { faces |= ((cell[A] == 0 ? 1 : 0) | (cell[A] == size[A] - 1 ? 2 : 0)) << 2 * A; });
    return faces;
  }
  // The cell brought back inside some of the faces.
  [[nodiscard]] constexpr Cell inside(int faces, Cell cell) const {
    unroll<3>([&]<int A>() {
      if ((faces >> 2 * A & 1) != 0) cell[A] = larger(cell[A], 0);
      if ((faces >> 2 * A & 2) != 0) cell[A] = smaller(cell[A], size[A] - 1);
    });
    return cell;
  }
  // The periodic image that is nearest to this rank's cells.
  [[nodiscard]] constexpr int nearest_image(int index, int axis) const {
    const int lowest = periodic[axis] != 0 ? first_held[axis] + larger(held[axis] - size[axis], 0) / 2 : 0;
    return lowest + wrap(index - lowest, size[axis]);
  }
  [[nodiscard]] constexpr FieldRange held_cells() const { return {first_held, held, 0, 1}; }
  // A cell whose state can be read. It is the right one unless it lies beyond a wall or the halo.
  [[nodiscard]] constexpr int wrapped(int index, int axis) const {
    return first_held[axis] + wrap(index - first_held[axis], held[axis]);
  }
  [[nodiscard]] constexpr Cell wrapped(const Cell& cell) const {
    return {wrapped(cell[0], 0), wrapped(cell[1], 1), wrapped(cell[2], 2)};
  }
};

}  // namespace sim::lattice
