#pragma once

#include "particles/kernels/state.hpp"

namespace sim::particles {

// Cuts space into bins, numbered with x fastest. A row of bins along x is a run of slots.
//
// A large, empty box is folded onto a smaller table, so that distant bins share an entry. That adds candidates to a
// search, and loses none.
struct BinGrid {
  Array<UInt32, 3> across;  // over all that a word holds
  Array<int, 3> size;       // of the table
  int start;                // the number of its first bin

  // In bins, with 32 bits after the point.
  template <int Axis, class Word>
  [[nodiscard]] UInt64 coordinate(const Record<Word>& position) const {
    return UInt64{position.words[Axis] >> (8 * sizeof(Word) - 32)} * across[Axis];
  }

  template <class Word>
  [[nodiscard]] Array<int, 3> place_of(const Record<Word>& position) const {
    Array<int, 3> place;
    unroll<3>([&]<int A>() {
      const auto bin = static_cast<UInt32>(coordinate<A>(position) >> 32);
      place[A] = static_cast<int>(bin < static_cast<UInt32>(size[A]) ? bin : bin % size[A]);
    });
    return place;
  }

  [[nodiscard]] int number(const Array<int, 3>& place) const {
    return start + place[0] + size[0] * (place[1] + size[1] * place[2]);
  }
  [[nodiscard]] int count() const { return size[0] * size[1] * size[2]; }

  // The bins of one axis that a search passes through. They may wrap round the table.
  struct Stretch {
    int low;
    int span;
    int below;  // how many come before the search's own
  };

  template <int Axis, class Word>
  [[nodiscard]] Stretch stretch(const Record<Word>& position, int place, UInt64 range) const {
    const auto within = static_cast<UInt32>(coordinate<Axis>(position));
    const auto below = static_cast<int>((range + ~within) >> 32);
    const int span = smaller(below + 1 + static_cast<int>((range + within) >> 32), size[Axis]);
    return {span == size[Axis] ? 0 : place - below + (place < below ? size[Axis] : 0), span, below};
  }
};

// How one thread goes through the runs of a grid.
struct LoneWalk {
  template <class Word, class Visit>
  static void through(const BinGrid& grid, const int* first, const Record<Word>& position,
                      const Array<UInt64, 3>& range, Visit visit) {
    const Array<int, 3>& size = grid.size;
    const Array<int, 3> place = grid.place_of(position);
    Array<BinGrid::Stretch, 3> along;
    unroll<3>([&]<int A>() { along[A] = grid.stretch<A>(position, place[A], range[A]); });
    const int end = smaller(along[0].low + along[0].span, size[0]);
    const int wrapped_end = along[0].low + along[0].span - end;
    for (int k = 0, z = along[2].low; k < along[2].span; ++k, z = z + 1 < size[2] ? z + 1 : 0) {
      for (int j = 0, y = along[1].low; j < along[1].span; ++j, y = y + 1 < size[1] ? y + 1 : 0) {
        const int* row = first + grid.number({0, y, z});
        for (int from = along[0].low, to = end, runs = wrapped_end > 0 ? 2 : 1; runs > 0;
             --runs, from = 0, to = wrapped_end) {
          visit(row[from], row[to]);
        }
      }
    }
  }
};

// How far a search looks each way in each grid, as a `coordinate`.
using BinRange = Array<Array<UInt64, 3>, 2>;

// Where a particle is, as a share of 2^32 along each axis.
using Spot = Array<UInt32, 3>;
constexpr UInt64 all_spots = UInt64{1} << 32;

// A box of spots.
struct Region {
  Array<UInt64, 3> size;
  Spot low;

  [[nodiscard]] bool holds(const Spot& spot) const {
    return spot[0] - low[0] < size[0] && spot[1] - low[1] < size[1] && spot[2] - low[2] < size[2];
  }
};

// The copies of other ranks' particles are sorted into the same bins as the own, with a table to themselves.
struct GhostBins {
  const int* first;  // counted from `start`; null if there are no ghosts
  int start;         // the first ghost's slot
  Region core;       // from where a search reaches no ghost

  template <class Word>
  [[nodiscard]] bool are_near(const Record<Word>& position) const {
    Spot spot;
    unroll<3>([&]<int A>() { spot[A] = static_cast<UInt32>(position.words[A] >> (8 * sizeof(Word) - 32)); });
    return first != nullptr && !core.holds(spot);
  }
};

// Rare types that reach far have a coarser grid of their own, so that the rest need not search as far as they do.
struct Bins {
  static constexpr int most_large_types = 64;

  Array<BinGrid, 2> grids;
  UInt64 large_types;  // a bit for each that is in the second grid
  int* first;          // the first slot of each bin, and then the particle count
  GhostBins ghosts;

  [[nodiscard]] int grid_of(UInt64 type) const { return type < most_large_types ? large_types >> type & 1 : 0; }
  [[nodiscard]] int count() const { return grids[0].count() + grids[1].count(); }

  template <class Word>
  [[nodiscard]] int number_of(const Record<Word>& position) const {
    const BinGrid& grid = grids[grid_of(position.words[3])];
    return grid.number(grid.place_of(position));
  }

  // Calls visit(from, to) for runs that hold, once each, the slots of all bins within range of a position.
  template <bool MayHaveLarge = true, bool MayHaveGhosts = true, class Walk = LoneWalk, class Word, class Visit>
  void for_each_run_near(const Record<Word>& position, const BinRange& range, Visit visit) const {
    const int kinds = MayHaveLarge && large_types != 0 ? 2 : 1;
    if constexpr (MayHaveGhosts) {
#pragma unroll 1
      for (int turn = 0, turns = ghosts.are_near(position) ? 2 * kinds : kinds; turn < turns; ++turn) {
        const bool is_own = turn < kinds;
        const int i = is_own ? turn : turn - kinds;
        const int start = is_own ? 0 : ghosts.start;
        Walk::through(grids[i], is_own ? first : ghosts.first, position, range[i],
                      [&](int from, int to) { visit(start + from, start + to); });
      }
    } else {
#pragma unroll 1
      for (int i = 0; i < kinds; ++i) Walk::through(grids[i], first, position, range[i], visit);
    }
  }
};

}  // namespace sim::particles
