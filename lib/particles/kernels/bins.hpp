#pragma once

#include "particles/kernels/state.hpp"

namespace sim::particles {

// Cuts space into bins, numbered with x fastest. A row of bins along x is a run of slots.
//
// A large, empty box is folded onto a smaller table, so that distant bins share an entry. That adds candidates to a
// search, and loses none.
struct Bins {
  Array<UInt32, 3> across;  // over all that a word holds
  Array<int, 3> size;       // of the table
  int* first;               // the first slot of each bin, and then the particle count

  template <class Word>
  [[nodiscard]] Array<int, 3> place_of(const Record<Word>& position) const {
    Array<int, 3> place;
    unroll<3>([&]<int A>() {
      const UInt64 fraction = position.words[A] >> (8 * sizeof(Word) - 32);
      const auto bin = static_cast<UInt32>(fraction * across[A] >> 32);
      place[A] = static_cast<int>(bin < static_cast<UInt32>(size[A]) ? bin : bin % size[A]);
    });
    return place;
  }

  [[nodiscard]] int number(const Array<int, 3>& place) const {
    return place[0] + size[0] * (place[1] + size[1] * place[2]);
  }
  [[nodiscard]] int count() const { return size[0] * size[1] * size[2]; }

  // Calls visit(from, to) for runs that hold, once each, the slots of all bins within `range` bins of a place.
  template <class Visit>
  void for_each_run_near(const Array<int, 3>& place, const Array<int, 3>& range, Visit visit) const {
    Array<int, 3> low;
    Array<int, 3> span;
    unroll<3>([&]<int A>() {
      span[A] = smaller(2 * range[A] + 1, size[A]);
      low[A] = span[A] == size[A] ? 0 : place[A] - range[A] + (place[A] < range[A] ? size[A] : 0);
    });
    const int end = smaller(low[0] + span[0], size[0]);
    const int wrapped_end = low[0] + span[0] - end;
    for (int k = 0, z = low[2]; k < span[2]; ++k, z = z + 1 < size[2] ? z + 1 : 0) {
      for (int j = 0, y = low[1]; j < span[1]; ++j, y = y + 1 < size[1] ? y + 1 : 0) {
        const int* row = first + number({0, y, z});
        for (int from = low[0], to = end, runs = wrapped_end > 0 ? 2 : 1; runs > 0;
             --runs, from = 0, to = wrapped_end) {
          visit(row[from], row[to]);
        }
      }
    }
  }
};

}  // namespace sim::particles
