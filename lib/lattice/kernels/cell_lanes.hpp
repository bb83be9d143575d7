#pragma once

#include "core/kernels/math.hpp"
#include "lattice/kernels/cell_word.hpp"

#ifndef __CUDACC_RTC__
#include "device/cpu/kernels/vector.hpp"
#endif

// The cells that one thread takes at a time, outside a sweep: one on a GPU, and a vector's worth on the CPU.
namespace sim::lattice {

// `Step` is 1 if a field's components lie apart, and otherwise their number.
template <class Stored, int Step>
inline Stored* address_in(const FieldView& field, const Cell& cell, int component) {
  return static_cast<Stored*>(field.origin) +
         (Int64{cell[0]} * Step + cell[1] * field.stride[1] + cell[2] * field.stride[2]) +
         (Step == 1 ? component * field.component_stride : component);
}

// Where a cell that lies past a face of one axis is found. Beyond one that is not periodic lies a copy of the cell just
// inside.
struct AxisEnds {
  int size;
  int lap;
  int lowest;
  int highest;

  static AxisEnds of(const Extent& extent, int axis) {
    constexpr int far = 1 << 30;
    const int size = extent.size[axis];
    if (extent.periodic[axis] != 0 && extent.is_cut[axis] != 0) return {size, 0, -far, far};
    return {size, extent.periodic[axis] != 0 ? size : 0, 0, size - 1};
  }

  // `Way` has the sign of the shift that took it there, or is 0 if that is not known.
  template <int Way, class Whole>
  [[nodiscard]] Whole brought_back(Whole index) const {
    if constexpr (Way <= 0) {
      index = select(index < 0, index + lap, index);
      index = select(index < lowest, splat<Whole>(lowest), index);
    }
    if constexpr (Way >= 0) {
      index = select(index >= size, index - lap, index);
      index = select(index > highest, splat<Whole>(highest), index);
    }
    return index;
  }
};

using Ends = Array<AxisEnds, 3>;

// Each shift is of two cells at most.
template <int X, int Y, int Z, class Whole>
inline Array<Whole, 3> cell_near(Array<Whole, 3> cell, const Ends& ends) {
  unroll<3>([&]<int A>() {
    constexpr int shift = A == 0 ? X : A == 1 ? Y : Z;
    if constexpr (shift != 0) cell[A] = ends[A].template brought_back<shift>(cell[A] + shift);
  });
  return cell;
}

template <class Whole>
inline Array<Whole, 3> cell_near(Array<Whole, 3> cell, const Ends& ends, const Array<Whole, 3>& shift) {
  unroll<3>([&]<int A>() { cell[A] = ends[A].template brought_back<0>(cell[A] + shift[A]); });
  return cell;
}

struct OneCell {
  template <class Scalar>
  using Each = Scalar;

  Cell coordinates;

  [[nodiscard]] Cell in_lane(int /*lane*/) const { return coordinates; }

  template <int X, int Y, int Z>
  [[nodiscard]] OneCell near(const Ends& ends) const {
    return {cell_near<X, Y, Z>(coordinates, ends)};
  }
  [[nodiscard]] OneCell near(const Ends& ends, const Cell& shift) const {
    return {cell_near(coordinates, ends, shift)};
  }

  template <class Stored, int Step = 1>
  [[nodiscard]] Stored read(const FieldView& field, int component = 0) const {
    return *address_in<Stored, Step>(field, coordinates, component);
  }

  template <class Stored, int Step = 1>
  void write(const FieldView& field, int component, Stored value) const {
    *address_in<Stored, Step>(field, coordinates, component) = value;
  }
};

#ifdef __CUDACC_RTC__
using NativeCells = OneCell;
#else
struct CellLanes {
  static constexpr int width = lane_count<NativeVector<double>>;
  template <class Scalar>
  using Each = Vector<Scalar, width>;

  Array<Each<int>, 3> coordinates;  // lanes past `count` repeat the last
  Cell first;
  int count;
  bool is_run;   // along x, from `first`. Only a run can be written
  int room = 0;  // it is at least this far from the box's faces along x

  static CellLanes run(const Cell& first, int count, int room = 0) {
    using Whole = Each<int>;
    const auto along = lane_numbers<Whole>();
    return {{select(along < count, along, splat<Whole>(count - 1)) + first[0], splat<Whole>(first[1]),
             splat<Whole>(first[2])},
            first,
            count,
            true,
            room};
  }

  // It looks in copies, or GCC would keep all that holds these lanes in memory.
  [[nodiscard]] Cell in_lane(int i) const {
    return {lane(coordinates[0], i), lane(coordinates[1], i), lane(coordinates[2], i)};
  }

  // Calls visit(run, number of its first cell) for the cells of a window that have these numbers. With a `Room`, the
  // runs that have it get code of their own.
  template <int Room, class Visit>
  static void walk(const FieldRange& window, const Extent& extent, Int64 first, Int64 end, Visit visit) {
    for (Int64 number = first; number < end;) {
      const Cell place = numbered_cell(number, window.extent);
      const Cell start = shifted(place, window.first);
      const int stop = start[0] + static_cast<int>(smaller<Int64>(window.extent[0] - place[0], end - number));
      const int last_with_room = smaller(stop, extent.size[0] - Room) - width;
      const Int64 row = number - start[0];
      for (int x = start[0]; x < stop; x += width) {
        for (; Room > 0 && x >= Room && x <= last_with_room; x += width)
          visit(run({x, start[1], start[2]}, width, Room), row + x);
        if (x < stop) visit(run({x, start[1], start[2]}, smaller(width, stop - x)), row + x);
      }
      number = row + stop;
    }
  }

  // Among ghosts, if that is where they come to lie.
  [[nodiscard]] CellLanes shifted_by(const Cell& shift) const {
    return {{coordinates[0] + shift[0], coordinates[1] + shift[1], coordinates[2] + shift[2]},
            shifted(first, shift),
            count,
            is_run};
  }

  template <int X, int Y, int Z>
  [[nodiscard]] CellLanes near(const Ends& ends) const {
    const Cell start = cell_near<0, Y, Z>(Cell{first[0] + X, first[1], first[2]}, ends);
    const bool is_inside = X * X <= room * room || (X < 0 ? start[0] >= 0 : start[0] + count <= ends[0].size);
    return {cell_near<X, Y, Z>(coordinates, ends), start, count, is_run && is_inside};
  }

  [[nodiscard]] CellLanes near(const Ends& ends, const Array<Each<int>, 3>& shift) const {
    Array<Each<int>, 3> cells = cell_near(coordinates, ends, shift);
    CellLanes row = run({cells[0][0], cells[1][0], cells[2][0]}, count);
    return {cells, row.first, count,
            !any(cells[0] != row.coordinates[0] || cells[1] != row.coordinates[1] || cells[2] != row.coordinates[2])};
  }

  // Lanes past `count` may get anything.
  template <class Stored, int Step = 1>
  [[nodiscard]] Each<Stored> read(const FieldView& field, int component = 0) const {
    if (Step != 1 || !is_run) [[unlikely]] {
      return gather<Stored, Step>(address_in<Stored, Step>(field, {}, component), field.stride[1], field.stride[2],
                                  coordinates[0], coordinates[1], coordinates[2]);
    }
    Each<Stored> values;
    __builtin_memcpy(&values, address_in<Stored, Step>(field, first, component), sizeof values);
    return values;
  }

  template <class Stored, int Step = 1>
  void write(const FieldView& field, int component, Each<Stored> values) const {
    store_first<Step>(address_in<Stored, Step>(field, first, component), values, count);
  }

  template <class Stored, int Step>
  [[gnu::noinline, gnu::pure]] static Each<Stored> gather(const Stored* origin, Int64 row, Int64 plane, Each<int> x,
                                                          Each<int> y, Each<int> z) {
    using Wide = Each<Int64>;
    const Wide offsets = convert<Wide>(x) * Step + convert<Wide>(y) * row + convert<Wide>(z) * plane;
    Each<Stored> values{};
    unroll<width>([&]<int I>() { values[I] = origin[offsets[I]]; });
    return values;
  }
};

using NativeCells = CellLanes;
#endif

// The cells of the box that some are, or are the periodic images of.
template <class Place>
inline auto originals(const Place& place, const Extent& extent) {
  auto found = place.coordinates;
  unroll<3>([&]<int A>() {
    // A halo can be deeper than the box is long.
    unroll<2>([&]<int>() {
      const int size = extent.size[A];
      found[A] = select(found[A] < 0, found[A] + size, select(found[A] >= size, found[A] - size, found[A]));
    });
  });
  return found;
}

template <class T, class Whole>
inline Site<T> centres_of(const Array<Whole, 3>& cells) {
  const auto centre = [&](int axis) { return convert<T>(cells[axis]) + splat<T>(0.5); };
  return {centre(0), centre(1), centre(2)};
}

}  // namespace sim::lattice
