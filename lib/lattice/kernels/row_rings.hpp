#pragma once

#include "device/cpu/kernels/vector.hpp"
#include "lattice/kernels/sweep.hpp"

namespace sim::lattice {

// The room for one channel's ring. As 1265/2048 is the golden ratio, the parts in use spread evenly over a cache's
// sets.
constexpr int ring_bytes = 1265 * 64;

// How many rows a step runs behind the one before it. In 3-D that is one more than it must, so that short rows overlap.
constexpr int ring_lag(int dimensions, int rows) { return dimensions == 3 ? rows + 2 : 1; }

// The rows in a ring, for a tile with this many in a plane. Channels that rise wait a plane longer.
constexpr int ring_rows(int dimensions, int rows, bool rises) {
  return ring_lag(dimensions, rows) + dimensions + (rises ? rows : 0);
}

// The rows of populations that each step of a CPU sweep has sent and the next has yet to take. There is a ring for each
// step and channel, and all turn together, a row at a time. A row's ghosts lie just before and after it.
template <class C, class Real, int PlaneAxis>
class RowRings {
  static constexpr int D = C::dimensions;
  static constexpr int channel_stride = ring_bytes / sizeof(Real);

  static constexpr int rises(int channel) { return C::c(channel, PlaneAxis) > 0 ? 1 : 0; }

 public:
  // Nothing moves along it in 2-D.
  static constexpr int row_axis = 3 - PlaneAxis;

  // One row of each of a step's rings, from some column on.
  struct Row {
    Array<Real*, 2> first;

    [[nodiscard]] Real* of(int channel) const { return first[rises(channel)] + channel * channel_stride; }
    [[nodiscard]] Row at(Int64 across) const { return {opaque(first[0] + across), opaque(first[1] + across)}; }
  };

  // The rows that stream into one row, and what that row itself sent.
  struct Neighbourhood {
    Array<Real*, 9> by_shift;  // in rows, and then in planes
    Row own;

    template <int Channel>
    [[nodiscard]] Real* source(Int64 across) const {
      constexpr int shift = 3 * (C::c(Channel, row_axis) + 1) + C::c(Channel, PlaneAxis) + 1;
      constexpr int offset = Channel * channel_stride - C::c(Channel, 0);
      return opaque(by_shift[shift] + across) + offset;
    }
  };

  // The scratch memory has room for one ring more, since each has a ghost before it.
  RowRings(void* scratch, int rows, int pitch)
      : first_(static_cast<Real*>(scratch) + channel_stride), rows_(rows), pitch_(pitch) {
    unroll<2>([&]<int Rises>() {
      length_[Rises] = ring_rows(D, rows, Rises != 0) * pitch;
      newest_[Rises] = first_;
    });
  }

  void turn() {
    unroll<2>([&]<int Rises>() {
      newest_[Rises] = newest_[Rises] + pitch_ == first_ + length_[Rises] ? first_ : newest_[Rises] + pitch_;
    });
    unroll<9>([&]<int K>() {
      if constexpr (D == 3 || K / 3 == 1) sources_[K] = behind(K % 3 / 2, K / 3 - 1, K % 3 - 1);
    });
    risen_ = behind(1, 0, 0);
  }

  // The row that a step sends now.
  [[nodiscard]] Row sending(int step) const { return Row{newest_}.at(of_step(step)); }

  // Of the row that is taken from a step now, from some column on.
  [[nodiscard]] Neighbourhood around(int step, int across) const {
    const Int64 place = of_step(step) + across;
    Neighbourhood found{.own = {sources_[4] + place, risen_ + place}};
    unroll<9>([&]<int K>() { found.by_shift[K] = sources_[K] + place; });
    return found;
  }

  // Where a channel streams from if faces mirror it in some axes, none of them x.
  template <int Channel, int Axes>
  [[nodiscard]] const Real* mirrored_source(int step) const {
    constexpr int mirrored = C::mirrored(Channel, Axes);
    constexpr int rows_back = unmirrored_shift<C>(Channel, Axes, row_axis);
    constexpr int planes_back = unmirrored_shift<C>(Channel, Axes, PlaneAxis);
    return behind(rises(mirrored), rows_back, planes_back) +
           (of_step(step) + mirrored * channel_stride - C::c(Channel, 0));
  }

 private:
  static constexpr Int64 of_step(int step) { return static_cast<Int64>(step) * C::size * channel_stride; }

  [[nodiscard]] Real* behind(int ring, int rows, int planes) const {
    const Int64 back = (ring_lag(D, rows_) + rows + planes * rows_) * pitch_;
    return newest_[ring] + (newest_[ring] - first_ < back ? length_[ring] - back : -back);
  }

  Real* first_;
  int rows_;
  Int64 pitch_;
  Array<Int64, 2> length_;
  Array<Real*, 2> newest_;
  Array<Real*, 9> sources_{};
  Real* risen_ = nullptr;
};

}  // namespace sim::lattice
