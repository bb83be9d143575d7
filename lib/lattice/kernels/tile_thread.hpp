#pragma once

#include "lattice/kernels/sweep.hpp"

namespace sim::lattice {

constexpr int warp_size = 32;

// A tile of a GPU's sweep. One that `spans_rows` reaches across the box, and so has no rim of rows, only their ghosts.
struct GpuTile {
  int steps;
  int columns;
  int rows;
  int plane_axis;
  bool spans_rows = false;
};

// One GPU thread's place in a tile, and its way to and from memory. Planes are counted from the tile's first.
//
// In the zyxf layout a warp moves its cells as one run of numbers and sorts them in shared memory. That takes fewer
// and longer requests than fzyx, whose rims touch two more lines for each component.
// `Offset` counts within a field: where int is enough, it saves registers. So that it is enough on every rank, the
// fields' origins are given in the first layer that is held along the last axis.
template <class Model, GpuTile Shape, class Offset>
class TileThread {
  using Real = typename Model::Real;
  using State = typename Dynamics<Model, Real>::State;
  static constexpr int components = Dynamics<Model, Real>::components;
  static constexpr int D = Model::Stencil::dimensions;
  static constexpr int Steps = Shape.steps;
  static constexpr int Columns = Shape.columns;
  static constexpr int plane_axis = Shape.plane_axis;
  static constexpr int row_axis = 3 - plane_axis;
  static constexpr int rim_rows = D == 3 && !Shape.spans_rows ? Steps : 0;
  static constexpr int ghost_rows = Shape.spans_rows ? 1 : 0;
  static constexpr int all_rows = Shape.rows + 2 * rim_rows;
  static constexpr bool moves_runs = Model::layout == Layout::zyxf && Columns % warp_size == 0;

 public:
  // Of a plane, rim included.
  static constexpr int pitch = Columns + 2 * Steps;
  static constexpr int area = pitch * (all_rows + 2 * ghost_rows);

  // `runs` is shared memory with room for a state for each cell outside the side rims.
  TileThread(const SweepArguments& arguments, const Tile& tile, int thread, Real* runs) : arguments_(arguments) {
    const Cell corner = cell_at<D>(tile.first[0], tile.first[1], tile.first[2]);
    const Cell size = D == 3 ? tile.size : Cell{tile.size[0], tile.size[2], 1};
    first_plane_ = corner[plane_axis] - arguments.extent.first_held[plane_axis];
    depth_ = size[plane_axis];

    // The side rims go to the last threads, so that the other warps each take a whole, aligned run of a row.
    const int rim_thread = thread - Columns * all_rows;
    const bool in_rim = rim_thread >= 0;
    const int side = rim_thread % (2 * Steps);
    const int across = !in_rim ? Steps + thread % Columns : side < Steps ? side : tile.size[0] + side;
    const int down = in_rim ? rim_thread / (2 * Steps) : nth_row(thread / Columns);
    const int row_inset = rim_rows > 0      ? smaller(down, size[row_axis] + 2 * Steps - 1 - down)
                          : down < all_rows ? Steps
                                            : -1;
    const bool has_cell = row_inset >= 0 && (in_rim || thread % Columns < tile.size[0]);
    place_ = (down + ghost_rows) * pitch + across;
    inset_ = has_cell ? smaller(row_inset, smaller(across, tile.size[0] + 2 * Steps - 1 - across)) : -1;
    column_ = tile.first[0] + (has_cell ? across - Steps : 0);
    row_ = corner[row_axis] + (row_inset >= 0 ? down - rim_rows : 0);
    word_offset_ = static_cast<Offset>(arguments.words.offset(as_held(cell_of(column_, row_, 0))));
    plane_to_load_ = wrap(first_plane_ - Steps, arguments.extent.held[plane_axis]);

    const int lane = thread % warp_size;
    const int run_start = thread % Columns - lane;
    in_run_ = moves_runs && !in_rim && row_inset >= 0 && run_start < tile.size[0];
    owns_run_ = in_run_ && row_inset >= Steps;
    const Cell first = arguments.extent.wrapped(cell_of(in_run_ ? tile.first[0] + run_start : column_, row_, 0));
    state_offset_ = static_cast<Offset>(arguments.source.offset(as_held(first))) + (in_run_ ? lane : 0);
    numbers_left_in_run_ = smaller(warp_size, tile.size[0] - run_start) * components - lane;
    in_order_ = runs + (thread - lane) * components + lane;
    by_cell_ = runs + thread * components;
  }

  [[nodiscard]] int depth() const { return depth_; }
  [[nodiscard]] int place() const { return place_; }
  // Step s is right for cells at least s from the rim's edge. A thread with no cell is below 0.
  [[nodiscard]] int inset() const { return inset_; }
  [[nodiscard]] Cell cell(int plane) const {
    return cell_of(column_, row_, arguments_.extent.first_held[plane_axis] + first_plane_ + plane);
  }
  // In a tile that spans the rows: -1 in the first, 1 in the last, and 0 between.
  [[nodiscard]] int outward() const { return row_ == 0 ? -1 : row_ == Shape.rows - 1 ? 1 : 0; }

  [[nodiscard]] int word(int plane, int rows_away = 0) const {
    const FieldView& words = arguments_.words;
    return static_cast<const int*>(
        words.origin)[word_offset_ + (first_plane_ + plane) * static_cast<Offset>(words.stride[plane_axis]) +
                      rows_away * static_cast<Offset>(words.stride[row_axis])];
  }

  // Starts reading a plane. Each call must ask for the plane after the last, or else nothing may use the result.
  void load(int plane) {
    const Real* source = static_cast<const Real*>(arguments_.source.origin) + offset_in_state(plane_to_load_);
    const Offset stride = in_run_ ? warp_size : component_stride();
    unroll<components>([&]<int K>() {
      loaded_[K] = *source;
      source += stride;
    });
    loaded_word_ = word(plane);
    plane_to_load_ = plane_to_load_ + 1 == arguments_.extent.held[plane_axis] ? 0 : plane_to_load_ + 1;
  }

  // The compiler would move a plain copy to just after the load, and wait for memory there.
  [[nodiscard]] int loaded_word() const { return inset_ >= 0 ? loaded_word_ : 0; }

  // All threads of a warp must call this together, and likewise store().
  template <class Block>
  const State& loaded_state(const Block& block) {
    if (!in_run_) return loaded_;
    block.warp_barrier();
    unroll<components>([&]<int K>() { in_order_[K * warp_size] = loaded_[K]; });
    block.warp_barrier();
    unroll<components>([&]<int K>() { loaded_[K] = by_cell_[K]; });
    return loaded_;
  }

  [[nodiscard]] bool takes_part_in_store() const { return moves_runs ? owns_run_ : inset_ >= Steps; }

  template <class Block>
  void store(const Block& block, int plane, const State& state) const {
    Real* destination = static_cast<Real*>(arguments_.destination.origin) + offset_in_state(first_plane_ + plane);
    if constexpr (moves_runs) {
      unroll<components>([&]<int K>() { by_cell_[K] = state[K]; });
      block.warp_barrier();
      unroll<components>([&]<int K>() {
        if (K * warp_size < numbers_left_in_run_) destination[K * warp_size] = in_order_[K * warp_size];
      });
    } else {
      unroll<components>([&]<int K>() {
        *destination = state[K];
        destination += component_stride();
      });
    }
  }

 private:
  static constexpr Cell cell_of(int column, int row, int plane) {
    return plane_axis == 2 ? Cell{column, row, plane} : Cell{column, plane, row};
  }

  // Moves a cell to the first plane that is held, and counts it from the fields' origins.
  [[nodiscard]] Cell as_held(Cell cell) const {
    cell[plane_axis] = arguments_.extent.first_held[plane_axis];
    cell[D - 1] -= arguments_.extent.first_held[D - 1];
    return cell;
  }

  // Rim rows have less to do. Taking them first, outermost first, evens the load on the warp schedulers.
  static constexpr int nth_row(int n) {
    return n >= 2 * rim_rows ? n - rim_rows : n % 2 == 0 ? n / 2 : all_rows - 1 - n / 2;
  }

  [[nodiscard]] Offset component_stride() const {
    return Model::layout == Layout::zyxf ? 1 : static_cast<Offset>(arguments_.source.component_stride);
  }

  [[nodiscard]] Offset offset_in_state(int plane) const {
    return state_offset_ + plane * static_cast<Offset>(arguments_.source.stride[plane_axis]);
  }

  const SweepArguments& arguments_;
  int first_plane_;
  int depth_;
  int place_;
  int inset_;
  int column_;
  int row_;
  Offset state_offset_;
  Offset word_offset_;

  bool in_run_;
  bool owns_run_;
  int numbers_left_in_run_;
  Real* in_order_;  // this thread's share of its warp's run, as it lies in memory
  Real* by_cell_;   // its own cell in that run

  int plane_to_load_;
  State loaded_{};
  int loaded_word_ = 0;
};

}  // namespace sim::lattice
