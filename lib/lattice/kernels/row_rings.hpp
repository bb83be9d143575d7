#pragma once

#include "lattice/kernels/sweep.hpp"

namespace sim::lattice {

// The widest row of a tile on the CPU. Its rim takes one more cache line.
constexpr int widest_row_bytes = 1024;
constexpr int cache_line_bytes = 64;

// An upper bound on the scratch memory of RowRings, for a tile with this many rows, rim included.
constexpr Int64 ring_bytes(int directions, int rows, int steps) {
  return (static_cast<Int64>(steps) * directions * (2 * rows + 3) + 2) * (widest_row_bytes + cache_line_bytes);
}

// The rows of populations that each step of a CPU sweep has sent and the next has yet to take. Those that fall, stay
// level and rise have a ring each, because the rising ones wait a plane longer.
template <class S, class Real>
class RowRings {
  static constexpr int ring_of(int direction) { return plane_shift<S>(direction) + 1; }

  static constexpr int count_in_ring(int ring, int before = S::size) {
    int count = 0;
    for (int i = 0; i < before; ++i) count += ring_of(i) == ring ? 1 : 0;
    return count;
  }

  struct Slots {
    Array<int, S::size> offset{};
    constexpr Slots() {
      for (int i = 0; i < S::size; ++i) offset[i] = count_in_ring(ring_of(i), i) * pitch;
    }
  };

 public:
  static constexpr int pitch = (widest_row_bytes + cache_line_bytes) / sizeof(Real);

  struct Row {
    Array<Real*, 3> in_ring;

    [[nodiscard]] Real* of(int direction) const {
      constexpr Slots slots;
      return in_ring[ring_of(direction)] + slots.offset[direction];
    }
  };

  // The rows that stream into one row, and what that row itself sent.
  struct Neighbourhood {
    Array<Row, 3> by_row_shift;
    Row own;

    template <int Direction>
    [[nodiscard]] const Real* source_of() const {
      return by_row_shift[row_shift<S>(Direction) + 1].of(Direction) - S::c(Direction, 0);
    }
  };

  RowRings(void* scratch, int rows) : first_(static_cast<Real*>(scratch) + pitch), rows_(rows) {
    unroll<3>([&]<int Ring>() { reciprocals_[Ring] = (UInt64{1} << 40) / length(Ring) + 1; });
  }

  [[nodiscard]] int rows() const { return S::dimensions == 3 ? rows_ : 1; }

  // How many rows a step runs behind the one before it.
  [[nodiscard]] int lag() const { return S::dimensions == 3 ? rows_ + 1 : 1; }

  [[nodiscard]] Row row(int step, int number) const {
    return {slot<0>(step, number), slot<1>(step, number), slot<2>(step, number)};
  }

  // Where a direction streams from if faces mirror it in some axes, none of them x.
  template <int Direction, int Axes>
  [[nodiscard]] const Real* mirrored_source(int step, int number) const {
    constexpr int mirrored = S::mirrored(Direction, Axes);
    constexpr int rows_back = S::dimensions == 3 ? unmirrored_shift<S>(Direction, Axes, 1) : 0;
    constexpr int planes_back = unmirrored_shift<S>(Direction, Axes, S::dimensions - 1);
    return row(step, number - rows_back - planes_back * rows()).of(mirrored) - S::c(Direction, 0);
  }

  [[nodiscard]] Neighbourhood around(int step, int number) const {
    Neighbourhood found{.own = row(step, number)};
    unroll<3>([&]<int K>() {
      const int level = number - (S::dimensions == 3 ? K - 1 : 0);
      found.by_row_shift[K] = {slot<0>(step, level + rows()), slot<1>(step, level), slot<2>(step, level - rows())};
    });
    return found;
  }

 private:
  [[nodiscard]] int length(int ring) const { return 2 * lag() + 1 - (ring == 2 ? 0 : rows()); }

  template <int Ring>
  [[nodiscard]] Real* slot(int step, int number) const {
    int before = 0;
    unroll<3>([&]<int Other>() {
      constexpr int directions = count_in_ring(Other);
      before += (step + (Other < Ring ? 1 : 0)) * length(Other) * directions;
    });
    constexpr int directions = count_in_ring(Ring);
    const int laps = static_cast<int>(number * reciprocals_[Ring] >> 40);
    return first_ + static_cast<Int64>(before + (number - laps * length(Ring)) * directions) * pitch;
  }

  Real* first_;
  int rows_;
  Array<UInt64, 3> reciprocals_;  // of the lengths, times 2^40, since a short row would spend its time dividing
};

}  // namespace sim::lattice
