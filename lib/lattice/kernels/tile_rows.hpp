#pragma once

#include "lattice/kernels/tile_span.hpp"

namespace sim::lattice {

// The rows of a CPU sweep's tile and of its rim, in the order that they are taken: one plane after another.
template <class Real, int D, int PlaneAxis>
class TileRows {
  // A row of each plane, or a plane.
  struct Layer {
    Int64 in_state;
    Int64 in_words;
    Real centre;
    int index;
    int last_step;  // that anything needs it at
    int inwards;    // the way to the box from a ghost, or else 0
  };

 public:
  struct Row {
    const Layer& row;
    const Layer& plane;

    [[nodiscard]] int last_step() const { return smaller(row.last_step, plane.last_step); }
    [[nodiscard]] bool is_ghost() const { return row.inwards != 0 || plane.inwards != 0; }
    [[nodiscard]] Cell inwards() const { return along_axes(0, row.inwards, plane.inwards); }
    [[nodiscard]] Cell cell(int column) const { return along_axes(column, row.index, plane.index); }
    template <class T>
    [[nodiscard]] Site<T> site(T x) const {
      return {along_axes(x, splat<T>(row.centre), splat<T>(plane.centre))};
    }

    // In column 0.
    [[nodiscard]] Real* in(const FieldView& state) const {
      return static_cast<Real*>(state.origin) + (row.in_state + plane.in_state);
    }
    [[nodiscard]] const int* words(const FieldView& words) const {
      return static_cast<const int*>(words.origin) + (row.in_words + plane.in_words);
    }
  };

  // Counted from the first of the rim. It may lie before or after all planes.
  struct Cursor {
    int row;
    int plane;
  };

  TileRows(const SweepArguments& arguments, const Tile& tile) {
    row_count_ = list(rows_.items, 3 - PlaneAxis, arguments, tile);
    plane_count_ = list(planes_.items, PlaneAxis, arguments, tile);
    const int axis = D == 3 ? PlaneAxis : 2;
    end_of_own_ = tile.first[axis] + tile.size[axis] - planes_[0].index;
  }

  [[nodiscard]] int in_a_plane() const { return row_count_; }

  [[nodiscard]] Cursor cursor(int number) const {
    const int row = wrap(number, row_count_);
    return {row, (number - row) / row_count_};
  }

  // Returns where it was.
  Cursor advance(Cursor& cursor) const {
    const Cursor was = cursor;
    cursor = D == 3 && was.row + 1 < row_count_ ? Cursor{was.row + 1, was.plane} : Cursor{0, was.plane + 1};
    return was;
  }

  [[nodiscard]] bool has(const Cursor& at) const { return at.plane >= 0 && at.plane < plane_count_; }
  [[nodiscard]] bool is_past_own(const Cursor& at) const { return at.plane >= end_of_own_; }
  [[nodiscard]] Row operator[](const Cursor& at) const { return {rows_[at.row], planes_[at.plane]}; }

 private:
  template <class Number>
  static Array<Number, 3> along_axes(Number column, Number row, Number plane) {
    return {column, PlaneAxis == 2 ? row : plane, PlaneAxis == 2 ? plane : row};
  }

  // Returns how many there are.
  static int list(Layer* layers, int axis, const SweepArguments& arguments, const Tile& tile) {
    const Extent& extent = arguments.extent;
    const int first = cell_at<D>(0, tile.first[1], tile.first[2])[axis];
    const int size = axis < D ? cell_at<D>(0, tile.size[1], tile.size[2])[axis] : 1;
    const Span span = axis < D ? Span::of(extent, axis, first, size, arguments.steps) : Span{0, 1};
    for (int index = span.first; index < span.end; ++index) {
      const int original = extent.original(index, axis);
      *layers++ = {extent.wrapped(index, axis) * arguments.source.stride[axis],
                   index * arguments.words.stride[axis],
                   static_cast<Real>(original) + Real(0.5),
                   index,
                   arguments.steps - larger(larger(first - index, index + 1 - first - size), 0),
                   (original < 0 ? 1 : 0) - (original >= extent.size[axis] ? 1 : 0)};
    }
    return span.size();
  }

  Array<Layer, deepest_tile + 2 * most_fused_steps> rows_;
  Array<Layer, deepest_tile + 2 * most_fused_steps> planes_;
  int row_count_;
  int plane_count_;
  int end_of_own_;
};

}  // namespace sim::lattice
