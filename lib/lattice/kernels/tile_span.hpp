#pragma once

#include "lattice/kernels/row_rings.hpp"

namespace sim::lattice {

// Rows of tiles on the CPU start at multiples of this, so that they are aligned for any vector.
constexpr int line_bytes = 64;
constexpr int widest_tile = 512;

// The cells along an axis that a CPU sweep works on: a tile's own, and its rim as far as that is inside the box.
struct Span {
  int first;
  int end;
  bool closes = false;  // on itself, round a periodic box, and so needs no rim

  // Rows and planes take in a layer of a wall's ghosts. Columns have theirs filled in apart, to waste no lanes.
  static constexpr Span of(const Extent& extent, int axis, int own_first, int own_size, int steps) {
    const int size = extent.size[axis];
    const Span whole{own_first - steps, own_first + own_size + steps};
    const int ghosts = axis == 0 ? 0 : 1;
    if (extent.periodic[axis] == 0) return {larger(whole.first, -ghosts), smaller(whole.end, size + ghosts)};
    return axis == 0 && own_size == size ? Span{0, size, true} : whole;
  }

  [[nodiscard]] constexpr int size() const { return end - first; }
};

// From one row of a ring to the next.
constexpr int ring_pitch(int columns, int real_bytes) { return round_up(columns + 2, line_bytes / real_bytes); }

}  // namespace sim::lattice
