#pragma once

#include "device/cpu/kernels/block.hpp"
#include "lattice/kernels/row_access.hpp"
#include "lattice/kernels/row_ghosts.hpp"
#include "lattice/kernels/tile_rows.hpp"

namespace sim::lattice {

// One core takes a tile a row at a time, with vector lanes along x. Each step runs a little over a plane behind the
// step before it, and populations wait in rings of rows that stay in the core's cache.
template <class Model, int PlaneAxis>
class CpuSweep {
  using Real = typename Model::Real;
  using T = NativeVector<Real>;
  using Word = IntegerOf<T>;
  using C = Channels<Model>;
  static constexpr int D = C::dimensions;
  static constexpr int lanes = lane_count<T>;
  static constexpr int cells_ahead = 96;
  static constexpr int no_column = 1 << 30;

  // Ghosts are dealt with apart.
  struct Inside : Model {
    static constexpr bool meets_solids = Model::has_solid_masks;
  };

  using Cells = Dynamics<Inside, T>;
  using State = typename Cells::State;
  using Rings = RowRings<C, Real, PlaneAxis>;
  using Ghosts = RowGhosts<Model, PlaneAxis>;
  using Rows = TileRows<Real, D, PlaneAxis>;
  using Row = typename Rows::Row;
  using Cursor = typename Rows::Cursor;

 public:
  using Arguments = SweepArguments;
  using Numbers = SweepNumbers<Model, most_fused_steps>;

  static void run(const CpuBlock& block, const Arguments& arguments, const Numbers& numbers) {
    for (Int64 tile = block.index; tile < arguments.tiling.count(); tile += block.count) {
      if (is_live<Model>(arguments, tile)) CpuSweep(block, arguments, numbers, arguments.tiling[tile]).march();
    }
    finish_streaming();
  }

 private:
  // The first loads a row where others arrive, and the last stores it where others depart.
  enum class Stage { first, middle, last };

  // One vector's worth of a row in the rings.
  struct Sent {
    typename Rings::Row row;

    [[nodiscard]] T get(int channel) const { return load_vector<T>(row.of(channel)); }
    void set(int channel, T value) const { store_vector(row.of(channel), value); }
  };

  CpuSweep(const CpuBlock& block, const Arguments& arguments, const Numbers& numbers, const Tile& tile)
      : block_(block),
        arguments_(arguments),
        numbers_(numbers),
        steps_(arguments.steps),
        own_{tile.first[0], tile.first[0] + tile.size[0]},
        columns_(Span::of(arguments.extent, 0, own_.first, own_.size(), steps_)),
        rims_{arguments.extent.wrapped(columns_.first, 0), arguments.extent.wrapped(columns_.end - 1, 0)},
        rows_(arguments, tile),
        rings_(block.scratch, rows_.in_a_plane(), ring_pitch(columns_.size(), sizeof(Real))),
        access_(arguments, columns_) {
    for (int i = 0; i < columns_.size() + lanes; ++i) {
      const int column = columns_.first + i;
      centres_[i] = static_cast<Real>(arguments.extent.original(column, 0)) + Real(0.5);
      own_columns_[i] = column >= own_.first && column < own_.end ? column : no_column;
    }
  }

  void march() {
    Array<Cursor, most_fused_steps + 1> cursors;
    for (int step = 0; step <= steps_; ++step) cursors[step] = rows_.cursor(-step * ring_lag(D, rows_.in_a_plane()));
    Cursor ahead = rows_.cursor(divide_up(cells_ahead, columns_.size()));
    while (!rows_.is_past_own(cursors[steps_])) {
      rings_.turn();
      aim(rows_.advance(ahead));
      take_turn<Stage::first>(0, rows_.advance(cursors[0]));
      for (int step = 1; step < steps_; ++step) take_turn<Stage::middle>(step, rows_.advance(cursors[step]));
      take_turn<Stage::last>(steps_, rows_.advance(cursors[steps_]));
    }
    if (arguments_.measures) statistics_.report(block_, *arguments_.tally);
  }

  void aim(const Cursor& ahead) {
    state_ahead_ = nullptr;
    if (!rows_.has(ahead)) return;
    words_ahead_ = rows_[ahead].words(arguments_.words);
    if (!rows_[ahead].is_ghost()) state_ahead_ = rows_[ahead].in(arguments_.source);
  }

  // The first two steps each fetch half of a row that is to come, so that the wait overlaps with their work.
  template <Stage Which>
  void fetch(int step, int column) const {
    if constexpr (Which == Stage::first) prefetch(words_ahead_ + column);
    if (state_ahead_ != nullptr && step <= 1)
      access_.template fetch<Which == Stage::first ? 0 : 1>(state_ahead_, column);
  }

  template <Stage Which>
  void take_turn(int step, const Cursor& at) {
    // The rims are on lines of their own.
    if (columns_.first < own_.first) fetch<Which>(step, rims_[0]);
    if (columns_.end > own_.end) fetch<Which>(step, rims_[1]);
    const bool is_needed = rows_.has(at) && step <= rows_[at].last_step();
    if (is_needed && !rows_[at].is_ghost()) {
      take_row<Which>(step, rows_[at]);
    } else {
      for (int column = own_.first; step <= 1 && column < own_.end; column += lanes) fetch<Which>(step, column);
    }
    if (Which != Stage::last && is_needed) send_ghosts(step, rows_[at]);
  }

  // Those at the ends of the row, and all of it if it lies beyond a face.
  void send_ghosts(int step, const Row& row) const {
    const int* const words = row.words(arguments_.words) + columns_.first;
    const Real* const numbers = numbers_[step].items;
    const auto to = rings_.sending(step);
    for (int across = 0; row.is_ghost() && across < columns_.size(); across += lanes) {
      Dynamics<Model, T>::depart_from_solids(load_words(words + across),
                                             row.site(load_vector<T>(centres_.items + across)), numbers,
                                             typename Ghosts::template Inwards<T>{to.at(across), row.inwards()});
    }
    Ghosts::fill_ends(to, columns_, arguments_.extent, words, row.site(Real{}), numbers);
  }

  // Brings a row to time `step`, and then starts the next step or stores it.
  template <Stage Which>
  void take_row(int step, const Row row) {
    // The last step starts at the tile's own first column, so that its stores are aligned.
    const int first = Which == Stage::last ? own_.first : columns_.first;
    const int skipped = first - columns_.first;
    const int count = smaller(columns_.end, own_.end + steps_ - step) - first;
    const int* const words = row.words(arguments_.words) + first;
    Real* const stored = row.in(Which == Stage::first ? arguments_.source : arguments_.destination);
    const auto numbers = numbers_[step];
    const auto from = rings_.around(step - 1, skipped);
    const auto to = rings_.sending(step);
    if (Which != Stage::first) Ghosts::fill_mirrors(rings_, step - 1, arguments_.extent, row.cell(0), columns_.size());

    // A branch on each vector's health would hold up the next.
    Word first_fault = Word{} + no_column;
    const auto watch = [&](const State& state, Word cell, int across) {
      const Word columns = load_words(own_columns_.items + skipped + across);
      first_fault = select(Cells::has_diverged(state, cell), smaller(first_fault, columns), first_fault);
    };
    for (int across = 0; across < count; across += lanes) {
      fetch<Which>(step, own_.first + across);
      Word cell = load_words(words + across);
      // Lanes beyond the row ask for no more than the first does.
      if (count - across < lanes) [[unlikely]]
        cell = select(lane_numbers<Word>() < count - across, cell, Word{} + words[across]);
      // Not const, or GCC would keep it in memory.
      Site<T> site = row.site(load_vector<T>(centres_.items + skipped + across));
      if (Model::has_solid_masks && !any(!Cells::is_solid(cell))) [[unlikely]] {
        if (Which != Stage::last && any(!is_buried(cell)))
          Cells::depart_from_solids(cell, site, numbers.items, Sent{to.at(across)});
        continue;
      }

      State state;
      if constexpr (Which == Stage::first) {
        state = access_.load(stored, first + across);
      } else {
        Populations<C, T> f;
        unroll<C::size>([&]<int I>() { f[I] = load_vector<T>(from.template source<I>(across)); });
        state = Cells::arrive(f, cell, arguments_.links, Sent{from.own.at(across)});
      }

      if constexpr (Which != Stage::last) {
        watch(state, cell, across);
        Cells::depart(state, cell, site, numbers.items, arguments_.links, Sent{to.at(across)});
      } else {
        access_.store(state, stored, first + across, count - across);
        if (arguments_.measures) [[unlikely]] {
          watch(state, cell, across);
          statistics_.add(state, cell, site, numbers.items, lane_numbers<Word>() < count - across);
        }
      }
    }
    if (any(first_fault != no_column) && row.last_step() == steps_) [[unlikely]]
      report_fault(step, row, first_fault);
  }

  static Word load_words(const int* words) { return convert<Word>(load_vector<Vector<int, lanes>>(words)); }

  static Word is_buried(Word cell) {
    return (cell & (word::dynamics_mask | word::buried)) == ((Model::fluids + word::resting_solid) | word::buried);
  }

  void report_fault(int step, const Row& row, Word columns) const {
    int first = no_column;
    for (int i = 0; i < lanes; ++i) first = smaller(first, static_cast<int>(columns[i]));
    arguments_.tally->report_fault(block_, arguments_.step + step,
                                   cell_number(row.cell(first), arguments_.extent.size));
  }

  const CpuBlock& block_;
  const Arguments& arguments_;
  const Numbers& numbers_;
  int steps_;
  Span own_;
  Span columns_;
  Array<int, 2> rims_;  // the outermost columns, as the state holds them
  Rows rows_;
  Rings rings_;
  RowAccess<Model> access_;
  const Real* state_ahead_ = nullptr;
  const int* words_ahead_ = nullptr;
  Array<Real, widest_tile + 2 * most_fused_steps + lanes> centres_;
  Array<int, widest_tile + 2 * most_fused_steps + lanes> own_columns_;
  Statistics<Model, T> statistics_;
};

}  // namespace sim::lattice
