#pragma once

#include "particles/kernels/list_writers.hpp"

// Lists each particle's neighbours. Candidates are tested into a word of bits, and the bits become slots.
namespace sim::particles {

template <class Real>
struct ListArguments {
  Store<Real> store;
  Bins bins;
  Array<BinRange, 2> ranges;  // for a particle of each grid
  NeighbourRows lists;
  TermRows excluded;
  const Real* reaches;  // squared, for each ordered pair of types
  int types;
  Array<Twofold, 3> tick;
  Twofold reach;  // squared
  UInt64 pool_start;
  UInt64 pool_size;
  Int64 step;
  bool is_divided = false;  // threads list the small particles in one launch, and warps the large in another
};

template <class L, int D, bool ReachByType, bool Excludes, bool HasGhosts, class Writer = ListWriter>
struct BuildLists {
  using Real = typename L::Real;
  using T = typename L::T;
  using Arguments = ListArguments<Real>;
  using Numbers = double;
  using Position = Record<typename L::Word>;

  template <class Block>
  static void run(const Block& block, const Arguments& build, const Numbers& /*numbers*/) {
    int from = 0;
    int to = build.store.count;
    if (ReachByType && build.is_divided)
      (Writer::threads > 1 ? from : to) = build.bins.first[build.bins.grids[1].start];
    block.for_each_run(Int64{to - from} * Writer::threads, [&](Int64 first, Int64 end) {
      for (Int64 item = first; item < end; ++item)
        list_one(block, build, from + static_cast<int>(item / Writer::threads));
    });
  }

 private:
  template <class Block>
  static void list_one(const Block& block, const Arguments& build, int slot) {
    constexpr int unit = NeighbourRows::unit;
    Status& status = *build.store.status;
    Row row{static_cast<UInt32>(slot) * (build.lists.capacity / unit), 0};
    // A list that outgrows its own room is made again in the pool.
    for (int room = build.lists.capacity;; room = round_up(row.count, unit)) {
      Writer writer(block, build.lists.begin(row), room);
      search(build, slot, writer);
      row.count = writer.finish();
      if (row.count <= room) break;
      const UInt64 units = divide_up(row.count, unit);
      const UInt64 place = add_once(block, status.pooled, units);
      row.start = static_cast<UInt32>(build.pool_start + place);
      if (place + units <= build.pool_size) continue;
      status.halt = build.step;
      break;
    }
    build.lists.rows[slot] = row;
    if (slot % sample_stride == 0) add_once(block, status.sampled, static_cast<UInt64>(row.count));
  }

  // For all the threads that make one list. Returns the value from before.
  template <class Block>
  static UInt64 add_once(const Block& block, UInt64& total, UInt64 amount) {
#ifdef __CUDACC_RTC__
    if constexpr (Writer::threads > 1)
      return __shfl_sync(~0U, block.thread % Writer::threads == 0 ? block.atomic_add(&total, amount) : 0, 0);
#endif
    return block.atomic_add(&total, amount);
  }

  static void search(const Arguments& build, int slot, Writer& writer) {
    const Position own = build.store.positions[slot];
    Row excluded{};
    if constexpr (Excludes) excluded = build.excluded.rows[slot];
    const BinRange& range = build.ranges[ReachByType ? build.bins.grid_of(own.words[3]) : 0];
    build.bins.template for_each_run_near<ReachByType, HasGhosts, typename Writer::Walk>(
        own, range, [&](int from, int to) {
          if constexpr (Writer::threads > 1) {
            writer.add_run(build.store.positions, from, to, [&](int other, const Position* position) {
              bool is_near = excess(build, own, L::load(position)) < 0;
              for_each_left_out(build, slot, excluded, [&](int left_out) { is_near &= other != left_out; });
              return is_near;
            });
          } else {
            for (int first = from; first < to; first += Writer::word_size) {
              UInt32 bits = near_bits(build, own, first, smaller(to - first, Writer::word_size));
              for_each_left_out(build, slot, excluded, [&](int left_out) {
                bits &= ~(static_cast<UInt32>(left_out - first) < 32 ? 1U << (left_out - first) : 0);
              });
              writer.add(first, bits);
            }
          }
        });
  }

  template <class Visit>
  static void for_each_left_out(const Arguments& build, int slot, Row excluded, Visit visit) {
    visit(slot);
    for (int i = 0; i < excluded.count; ++i) {
      const Record<int> four = build.excluded.begin(excluded)[i];
      unroll<4>([&]<int K>() { visit(four.words[K]); });
    }
  }

  static UInt32 near_bits(const Arguments& build, const Position& own, int first, int count) {
    const Position* others = build.store.positions + first;
    UInt32 bits = 0;
    int done = 0;
#ifdef __CUDACC_RTC__
    // Each sign is shifted in with one instruction.
#pragma unroll 1
    for (; done < count; done += 4, others += 4) {
      unroll<4>([&]<int K>() {
        const auto word = L::words(excess(build, own, L::load(others + K)));
        bits = __funnelshift_l(static_cast<UInt32>(word >> (8 * sizeof word - 32)), bits, 1);
      });
    }
    bits = __brev(bits) >> (32 - done);
#else
    do {
      bits |= negative_bits(excess(build, own, L::load(others + done))) << done;
    } while (L::width < Writer::word_size && (done += L::width) < count);
#endif
    return bits & (~0U >> (32 - count));
  }

  // The square of the distance, less that of the reach.
  static T excess(const Arguments& build, const Position& own, const typename L::Records& others) {
    T sum = splat<T>(-build.reach.template as<Real>());
    if constexpr (ReachByType)
      sum = T{} - L::pick(build.reaches + own.words[3] * build.types, build.types, L::whole(others[3]));
    unroll<D>([&]<int A>() {
      const T gap =
          L::ticks_between(others[A], splat<typename L::Words>(own.words[A])) * build.tick[A].template as<Real>();
      sum = multiply_add(gap, gap, sum);
    });
    return sum;
  }
};

}  // namespace sim::particles
