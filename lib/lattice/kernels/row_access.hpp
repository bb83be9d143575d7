#pragma once

#include "lattice/kernels/tile_span.hpp"

namespace sim::lattice {

// Moves a vector of cells between a row of the state and registers. A row is given by its cell in column 0.
template <class Model>
class RowAccess {
  using Real = typename Model::Real;
  using T = NativeVector<Real>;
  using Word = IntegerOf<T>;
  using State = typename Dynamics<Model, T>::State;
  static constexpr int components = Dynamics<Model, T>::components;
  static constexpr int lanes = lane_count<T>;
  static constexpr int cell_stride = Model::layout == Layout::zyxf ? components : 1;

 public:
  RowAccess(const SweepArguments& arguments, const Span& columns)
      : extent_(arguments.extent),
        component_stride_(arguments.source.component_stride),
        end_(columns.end),
        wraps_(extent_.periodic[0] != 0 && extent_.is_cut[0] == 0 && !columns.closes),
        is_narrow_(arguments.source.stride[1] < lanes),
        bypasses_cache_(arguments.bypass_cache) {}

  template <int Half>
  void fetch(const Real* row, int column) const {
    const Int64 stride = Model::layout == Layout::zyxf ? lanes : component_stride_;
    const Real* place = row + column * cell_stride + Half * stride;
    unroll<(components + 1 - Half) / 2>([&]<int>() {
      prefetch(place);
      place = opaque(place + 2 * stride);
    });
  }

  [[nodiscard]] State load(const Real* row, int column) const {
    State state{};
    if constexpr (Model::layout == Layout::zyxf) {
      for (int i = 0; i < lanes; ++i) {
        const Real* cell = row + extent_.wrapped(column + i, 0) * cell_stride;
        unroll<components>([&]<int K>() { state[K][i] = cell[K]; });
      }
      return state;
    }
    for_each_component(row + column, [&]<int K>(const Real* place) { state[K] = load_vector<T>(place); });
    const int width = extent_.size[0];
    if (!wraps_ || (column >= 0 && column + lanes <= width)) [[likely]]
      return state;

    // Lanes beyond an end of the row come from its periodic images.
    for (int image = column - wrap(column, width); image < smaller(column + lanes, end_); image += width) {
      const auto inside = lane_numbers<Word>() + column >= image;
      for_each_component(row + column - image,
                         [&]<int K>(const Real* place) { state[K] = select(inside, load_vector<T>(place), state[K]); });
    }
    return state;
  }

  // The row has `count` cells from this column on.
  void store(const State& state, Real* row, int column, int count) const {
    Real* const first = row + column * cell_stride;
    if (Model::layout == Layout::zyxf || is_narrow_) {
      return for_each_component(first, [&]<int K>(Real* place) {
        // A part of a line must be read before it is written. Such rows follow each other closely.
        prefetch(place + 8 * lanes * cell_stride);
        store_lanes<cell_stride>(place, state[K], smaller(count, lanes));
      });
    }
    const auto store_with = [&](auto write) {
      if (count >= lanes) return for_each_component(first, [&]<int K>(Real* place) { write(place, state[K]); });
      // The padding is stepped too, and must not drift off to numbers that are slow.
      const auto is_in_row = lane_numbers<Word>() < count;
      for_each_component(first, [&]<int K>(Real* place) { write(place, select(is_in_row, state[K], T{})); });
    };
    if (bypasses_cache_) return store_with([](Real* place, T value) { stream_vector(place, value); });
    store_with([](Real* place, T value) { store_vector(place, value); });
  }

 private:
  template <class Pointer, class Body>
  void for_each_component(Pointer place, Body body) const {
    const Int64 stride = component_stride_;
    unroll<components>([&]<int K>() {
      body.template operator()<K>(place);
      place = opaque(place + stride);
    });
  }

  const Extent& extent_;
  Int64 component_stride_;
  int end_;
  bool wraps_;
  bool is_narrow_;
  bool bypasses_cache_;
};

}  // namespace sim::lattice
