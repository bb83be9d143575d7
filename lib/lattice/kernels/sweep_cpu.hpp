#pragma once

#include "device/cpu/kernels/block.hpp"
#include "device/cpu/kernels/vector.hpp"
#include "lattice/kernels/row_rings.hpp"

namespace sim::lattice {

// One core takes a tile a row at a time, with vector lanes along x. Each step runs one plane and one row behind the
// step before it, and populations wait in rings of rows that stay in the core's cache.
template <class Model, int Steps>
class CpuSweep {
  using Real = typename Model::Real;
  using T = NativeVector<Real>;
  using Word = IntegerOf<T>;
  using Cells = Dynamics<Model, T>;
  using S = Channels<Model>;
  using State = typename Cells::State;
  using Rings = RowRings<S, Real>;
  static constexpr int D = S::dimensions;
  static constexpr int lanes = lane_count<T>;
  static constexpr int rim_rows = D == 3 ? Steps : 0;
  static constexpr bool mirrors_rows = (Model::mirror_faces & ~faces_of_axes(1)) != 0;

 public:
  using Arguments = SweepArguments;
  using Numbers = SweepNumbers<Model, Steps>;

  static void run(const CpuBlock& block, const Arguments& arguments, const Numbers& numbers) {
    for (Int64 tile = block.index; tile < arguments.tiling.count(); tile += block.count) {
      if (is_live<Model>(arguments, tile)) CpuSweep(block, arguments, numbers, arguments.tiling[tile]).march();
    }
    finish_streaming();
  }

 private:
  // One vector's worth of a row in the rings.
  struct Sent {
    typename Rings::Row row;
    int across;

    [[nodiscard]] T get(int direction) const { return load_vector<T>(row.of(direction) + across); }
    void set(int direction, T value) const { store_vector(row.of(direction) + across, value); }
  };

  struct Ahead {
    const Real* state;
    const int* words;
    Int64 component_stride;
  };

  struct Place {
    int number;  // of the row, counted through all planes of the tile
    int row;
    int plane;
    bool is_owned;
  };

  CpuSweep(const CpuBlock& block, const Arguments& arguments, const Numbers& numbers, const Tile& tile)
      : block_(block),
        arguments_(arguments),
        numbers_(numbers),
        tile_(tile),
        rings_(block.scratch, tile.size[1] + 2 * rim_rows) {
    for (int across = 0; across < Rings::pitch; ++across) {
      centres_[across] = static_cast<Real>(arguments.extent.original(tile.first[0] - Steps + across, 0)) + Real(0.5);
    }
  }

  void march() {
    const int rows = rings_.rows();
    const int planes = tile_.size[2] + 2 * Steps;
    for (int front = 0, down = 0, deep = 0; front < planes * rows; ++front) {
      const int next_down = down + 1 < rows ? down + 1 : 0;
      const int next_deep = next_down == 0 ? deep + 1 : deep;
      aim_prefetch(next_down, next_deep);
      unroll<Steps + 1>([&]<int Step>() {
        const int inset = smaller(smaller(deep, planes - 1 - deep), D == 3 ? smaller(down, rows - 1 - down) : Steps);
        const Place place{front - Step * rings_.lag(), tile_.first[1] + down - rim_rows, tile_.first[2] + deep - Steps,
                          inset >= Steps};
        // No fluid takes anything from the second layer of ghosts.
        if (inset >= Step && !is_in_wall(place, 1)) {
          take_row<Step>(place);
        } else {
          for (int across = 0; across < tile_.size[0] + 2 * Steps - Step; across += lanes)
            prefetch_share<Step>(ahead_, across);
        }
        deep -= D == 3 && down == 0 ? 2 : 1;
        if constexpr (D == 3) down = (down == 0 ? rows : down) - 1;
      });
      down = next_down;
      deep = next_deep;
    }
    if (Steps == 1 && arguments_.measures) statistics_.report(block_, *arguments_.tally);
  }

  // Whether a row lies beyond a wall, and behind so many layers of ghosts.
  [[nodiscard]] bool is_in_wall(const Place& place, int layers) const {
    const Extent& extent = arguments_.extent;
    const auto is_far = [&](int index, int axis) {
      return extent.periodic[axis] == 0 && (index < -layers || index >= extent.size[axis] + layers);
    };
    return is_far(place.plane, D - 1) || (D == 3 && is_far(place.row, 1));
  }

  // Brings a row to time `Step`, then starts its next step or stores it.
  template <int Step>
  void take_row(const Place place) {
    const int first_column = tile_.first[0] - Steps;
    const Cell start = cell_at<D>(0, place.row, place.plane);
    const int* words = &FieldAccessor<const int>(arguments_.words, start).get() + first_column;
    const FieldView field = Step == 0 ? arguments_.source : arguments_.destination;
    Cell held = arguments_.extent.wrapped(start);
    held[0] = 0;
    Real* const stored = &FieldAccessor<Real>(field, held).get();
    const Ahead ahead = ahead_;
    const Site<Real> row_site = centre_of<Real>(arguments_.extent.original(start));
    auto numbers = numbers_[Step];

    typename Rings::Neighbourhood from = rings_.around(larger(Step - 1, 0), Step == 0 ? rings_.lag() : place.number);
    typename Rings::Row to = rings_.row(smaller(Step, Steps - 1), place.number);
    Array<const Real*, S::size> sources{};
    if constexpr (Step > 0 && mirrors_rows) sources = find_sources(from, Step - 1, place);
    const bool is_ghost_row = is_in_wall(place, 0);
    // The last step starts at the tile's own first column, so that its stores are aligned.
    const int end = tile_.size[0] + 2 * Steps - Step;
    for (int across = Step == Steps ? Steps : 0; across < end; across += lanes) {
      const int column = first_column + across;
      const auto cell = convert<Word>(load_vector<Vector<int, lanes>>(words + across));
      const Word is_in_row = lane_numbers<Word>() < end - across;
      const bool has_fluid = Model::has_solid_masks ? any(!Cells::is_solid(cell) && is_in_row) : !is_ghost_row;
      if (Model::has_solid_masks && !has_fluid && !any(!is_buried(cell) && is_in_row)) continue;
      const Site<T> site{load_vector<T>(centres_.items + across), splat<T>(row_site.position[1]),
                         splat<T>(row_site.position[2])};
      prefetch_share<Step>(ahead, across);
      if (Step < Steps && !has_fluid) {
        Cells::depart_from_solids(cell, site, numbers.items, Sent{to, across});
        continue;
      }
      State state;
      if constexpr (Step == 0) {
        state = load(field, stored, column);
      } else {
        Populations<S, T> f;
        unroll<S::size>([&]<int I>() {
          f[I] = load_vector<T>((mirrors_rows ? sources[I] : from.template source_of<I>()) + across);
        });
        state = Cells::arrive(f, cell, arguments_.links, Sent{from.own, across});
      }

      if constexpr (Step < Steps) {
        watch(state, cell, place, column, Step);
        Cells::depart(state, cell, site, numbers.items, arguments_.links, Sent{to, across});
      } else {
        store(state, field, stored, column);
        if (Steps == 1 && arguments_.measures) {
          watch(state, cell, place, column, Step);
          statistics_.add(state, cell, site, numbers.items, owned_lanes(column));
        }
      }
    }
    if constexpr (Step < Steps) mirror_ends(to, first_column);
  }

  [[nodiscard]] Array<const Real*, S::size> find_sources(const typename Rings::Neighbourhood& from, int step,
                                                         const Place& place) const {
    const int faces = arguments_.extent.faces_beside(cell_at<D>(0, place.row, place.plane)) & ~faces_of_axes(1);
    Array<const Real*, S::size> sources;
    unroll<S::size>([&]<int I>() {
      sources[I] = from.template source_of<I>();
      S::template if_mirrored<I>(
          faces, [&]<int Axes>() { sources[I] = rings_.template mirrored_source<I, Axes>(step, place.number); });
    });
    return sources;
  }

  // Makes the ghost beyond an x face that mirrors send back what the cell beside it sent there.
  void mirror_ends(const typename Rings::Row& row, int first_column) const {
    unroll<S::size>([&]<int I>() {
      constexpr int mirrored = S::mirrored(I, 1);
      if constexpr ((S::mirrors_of(I) & faces_of_axes(1)) != 0) {
        const int beside = (S::c(I, 0) > 0 ? 0 : arguments_.extent.size[0] - 1) - first_column;
        if (beside > 0 && beside < Rings::pitch - 1) row.of(I)[beside - S::c(I, 0)] = row.of(mirrored)[beside];
      }
    });
  }

  void aim_prefetch(int down, int deep) {
    const Cell start = cell_at<D>(tile_.first[0], tile_.first[1] + down - rim_rows, tile_.first[2] + deep - Steps);
    ahead_ = {&FieldAccessor<const Real>(arguments_.source, arguments_.extent.wrapped(start)).get(),
              &FieldAccessor<const int>(arguments_.words, start).get(), arguments_.source.component_stride};
    // The rim before the tile is on lines of its own.
    if (arguments_.extent.size[0] > lanes) unroll<Steps + 1>([&]<int Step>() { prefetch_share<Step>(ahead_, -lanes); });
  }

  // Each step fetches its share of the next row, so that waiting for memory overlaps with all of the work.
  template <int Step>
  static void prefetch_share(const Ahead& ahead, int across) {
    unroll<Cells::components>([&]<int K>() {
      if constexpr (K % (Steps + 1) == Step) {
        prefetch(ahead.state + (Model::layout == Layout::fzyx ? K * ahead.component_stride + across
                                                              : across * Cells::components + K * lanes));
      }
    });
    if constexpr (Step == 0) prefetch(ahead.words + across);
  }

  State load(const FieldView& field, const Real* row, int column) const {
    State state{};
    const Extent& extent = arguments_.extent;
    const int width = extent.size[0];
    if constexpr (Model::layout == Layout::zyxf) {
      for (int i = 0; i < lanes; ++i) {
        const Real* cell = row + extent.wrapped(column + i, 0) * field.stride[0];
        unroll<Cells::components>([&]<int K>() { state[K][i] = cell[K]; });
      }
      return state;
    }
    const bool wraps = extent.periodic[0] != 0 && extent.is_cut[0] == 0;
#ifndef __clang__
    if (wraps && width <= lanes) {
      const Word places = convert<Word>(load_vector<T>(centres_.items + column - tile_.first[0] + Steps));
      unroll<Cells::components>(
          [&]<int K>() { state[K] = __builtin_shuffle(load_vector<T>(row + K * field.component_stride), places); });
      return state;
    }
#endif
    unroll<Cells::components>([&]<int K>() { state[K] = load_vector<T>(row + K * field.component_stride + column); });
    if ((column >= 0 && column + lanes <= width) || !wraps) return state;

    // Lanes beyond an end of the row come from its periodic images.
    for (int image = column - wrap(column, width); image < smaller(column + lanes, width + Steps); image += width) {
      const auto inside = lane_numbers<Word>() + column >= image;
      unroll<Cells::components>([&]<int K>() {
        state[K] = select(inside, load_vector<T>(row + K * field.component_stride + column - image), state[K]);
      });
    }
    return state;
  }

  void store(const State& state, const FieldView& field, Real* row, int column) const {
    const int count = smaller(lanes, tile_.first[0] + tile_.size[0] - column);
    if (Model::layout == Layout::zyxf || field.stride[1] < lanes) {
      constexpr int stride = Model::layout == Layout::zyxf ? Cells::components : 1;
      unroll<Cells::components>(
          [&]<int K>() { store_lanes<stride>(row + column * stride + K * field.component_stride, state[K], count); });
    } else if (arguments_.bypass_cache) {
      unroll<Cells::components>([&]<int K>() { stream_vector(row + K * field.component_stride + column, state[K]); });
    } else {
      unroll<Cells::components>([&]<int K>() { store_vector(row + K * field.component_stride + column, state[K]); });
    }
  }

  static Word is_buried(Word cell) {
    return (cell & (word::dynamics_mask | word::buried)) == ((Model::fluids + word::resting_solid) | word::buried);
  }

  [[nodiscard]] Word owned_lanes(int column) const {
    const Word columns = lane_numbers<Word>() + column;
    return columns >= tile_.first[0] && columns < tile_.first[0] + tile_.size[0];
  }

  void watch(const State& state, Word cell, const Place& place, int column, int step) const {
    const Word diverged = Cells::has_diverged(state, cell);
    if (!place.is_owned || !any(diverged)) return;
    const Word faulty = diverged && owned_lanes(column);
    if (!any(faulty)) return;
    int first = 0;
    while (faulty[first] == 0) ++first;
    const Cell found = cell_at<D>(column + first, place.row, place.plane);
    arguments_.tally->report_fault(block_, arguments_.step + step, cell_number(found, arguments_.extent.size));
  }

  const CpuBlock& block_;
  const Arguments& arguments_;
  const Numbers& numbers_;
  Tile tile_;
  Rings rings_;
  Ahead ahead_{};
  Array<Real, Rings::pitch> centres_{};  // of the tile's columns
  Statistics<Model, T> statistics_;
};

}  // namespace sim::lattice
