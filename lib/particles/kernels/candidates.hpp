#pragma once

#include "particles/kernels/search.hpp"

namespace sim::particles {

#ifdef __CUDACC_RTC__
// Threads search for themselves.
struct Candidates {
  template <class Real, class Visit>
  static void for_each_slot_near(const Store<Real>& store, const Bins& bins, const BinRange& range, int slot,
                                 double reach_at_scale_1, Visit visit) {
    particles::for_each_slot_near(store, bins, range, slot, reach_at_scale_1, visit);
  }
};
#else
// Slots side by side search much the same bins, whose rows are too short to fill a vector. So a core gathers those once
// for each group of slots, and every member then goes through them in whole vectors.
class Candidates {
 public:
  // As the function of this name. All calls must be for the same positions and range.
  template <class Real, class Visit>
  void for_each_slot_near(const Store<Real>& store, const Bins& bins, const BinRange& range, int slot,
                          double reach_at_scale_1, Visit visit) {
    using L = Lanes<float, vector_bytes / sizeof(float)>;
    if (slot / group_size != group_) gather(store, bins, range, slot / group_size);
    if (count_ > most) return particles::for_each_slot_near(store, bins, range, slot, reach_at_scale_1, visit);
    const Ball<float> ball(store, slot, reach_at_scale_1);
    Array<int, most + slack> found;
    int count = 0;
    for (int first = 0; first < count_; first += L::width) {
      const auto load = [&](int axis) { return L::load(spots_[axis].items + first); };
      // Leaving out the slot itself saves the caller a branch that cannot be foreseen.
      const L::T excess =
          select(L::load(slots_.items + first) == slot, L::T{}, ball.excess<L::width>({load(0), load(1), load(2)}));
      const UInt32 bits = negative_bits(excess) & ((1U << smaller(count_ - first, L::width)) - 1);
      write_slots<L::width>(found.items + count, first, bits);
      count += __builtin_popcount(bits);
    }
    for (int i = 0; i < count; ++i) visit(slots_[found[i]]);
  }

 private:
  static constexpr int group_size = 8;
  static constexpr int most = 1024;
  static constexpr int slack = 32;

  // It leaves `count_` above `most` if each member had better search alone.
  template <class Real>
  [[gnu::noinline, gnu::flatten]] void gather(const Store<Real>& store, const Bins& bins, BinRange range, int group) {
    using L = Lanes<Real, vector_bytes / sizeof(Real)>;
    constexpr int dropped = 8 * (sizeof(Real) - sizeof(UInt32));
    group_ = group;
    count_ = most + 1;
    auto centre = store.positions[group * group_size];
    Array<Int64, 3> low{};
    Array<Int64, 3> high{};
    for (int slot = group * group_size; slot < smaller((group + 1) * group_size, store.count); ++slot) {
      if (bins.ghosts.are_near(store.positions[slot])) return;
      unroll<3>([&]<int A>() {
        const Int64 way = static_cast<int>((store.positions[slot].words[A] >> dropped) - (centre.words[A] >> dropped));
        low[A] = smaller(low[A], way);
        high[A] = larger(high[A], way);
      });
    }
    for (int axis = 0; axis < 3; ++axis) {
      centre.words[axis] += static_cast<typename L::Word>((low[axis] + high[axis]) / 2) << dropped;
      const UInt64 half = (high[axis] - low[axis] + 1) / 2;
      if (axis > 0 && half * bins.grids[0].across[axis] > range[0][axis]) return;
      for (int i = 0; i < 2; ++i) range[i][axis] += half * bins.grids[i].across[axis];
    }

    int count = 0;
    bins.for_each_run_near<true, false>(centre, range, [&](int from, int to) {
      if (count + (to - from) <= most) {
        int first = from;
        do {
          const int place = count + (first - from);
          const auto spots = Ball<float>::upper_words<Real, L::width>(store.positions + first);
          unroll<3>([&]<int A>() { store_vector(spots_[A].items + place, spots[A]); });
          store_vector(slots_.items + place, Lanes<float, L::width>::counting_from(first));
        } while ((first += L::width) < to);
      }
      count += to - from;
    });
    count_ = count;
  }

  int group_ = -1;
  int count_ = 0;
  Array<Array<UInt32, most + slack>, 3> spots_;
  Array<int, most + slack> slots_;
};
#endif

}  // namespace sim::particles
