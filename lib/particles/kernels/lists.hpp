#pragma once

#include "particles/kernels/search.hpp"

// Lists each particle's neighbours. Candidates are tested 32 at a time into a word of bits, and the bits become slots.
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
};

// How many words of bits a GPU thread keeps in shared memory.
constexpr int held_words = 20;

#ifdef __CUDACC_RTC__

// Holds words of bits back, so that the threads of a warp turn them into slots together, and store four at a time.
class ListWriter {
 public:
  static constexpr int threads = 1;

  template <class Block>
  ListWriter(const Block& block, int* list, int room)
      : held_(static_cast<uint2*>(block.scratch) + block.thread),
        stride_(block.threads),
        list_(reinterpret_cast<Record<int>*>(list)),
        room_(room) {}

  void add(int first, UInt32 bits) {
    if (bits == 0) return;
    held_[words_ * stride_] = {static_cast<UInt32>(first), bits};
    found_ += __popc(bits);
    if (++words_ == held_words) drain();
  }

  int finish() {
    drain();
    return found_;
  }

 private:
  void drain() {
    next_ = held_;
#pragma unroll 1
    while (written_ < found_) {
      unroll<4>([&]<int K>() {
        if (written_ % 4 != K || written_ == found_) return;
        four_.words[K] = take();
        ++written_;
      });
      if (written_ <= room_) list_[(written_ - 1) / 4] = four_;
    }
    words_ = 0;
  }

  int take() {
    if (word_.y == 0) {
      word_ = *next_;
      next_ += stride_;
    }
    const int slot = static_cast<int>(word_.x) + __ffs(word_.y) - 1;
    word_.y &= word_.y - 1;
    return slot;
  }

  uint2* held_;
  int stride_;
  Record<int>* list_;
  UInt32 room_;
  int words_ = 0;
  UInt32 found_ = 0;
  UInt32 written_ = 0;
  const uint2* next_ = nullptr;
  uint2 word_{};
  Record<int> four_{};
};

// For a warp whose threads all make the same list. Each stores the slot of its own bit.
class WarpListWriter {
 public:
  static constexpr int threads = 32;

  template <class Block>
  WarpListWriter(const Block& block, int* list, int room) : list_(list), room_(room), lane_(block.thread % threads) {}

  void add(int first, UInt32 bits) {
    const int place = found_ + __popc(bits & ((1U << lane_) - 1));
    if ((bits >> lane_ & 1) != 0 && place < room_) list_[place] = first + lane_;
    found_ += __popc(bits);
  }

  [[nodiscard]] int finish() const { return found_; }

 private:
  int* list_;
  int room_;
  int lane_;
  int found_ = 0;
};

#else

class ListWriter {
 public:
  static constexpr int threads = 1;

  template <class Block>
  ListWriter(const Block& /*block*/, int* list, int room) : list_(list), room_(room) {}

  void add(int first, UInt32 bits) {
    const int total = found_ + __builtin_popcount(bits);
#ifdef __AVX512F__
    using Slots = Vector<int, 16>;
    for (Slots slots = Lanes<float, 16>::counting_from(first); total <= room_ && bits != 0; bits >>= 16, slots += 16) {
      const int count = __builtin_popcount(bits & 0xFFFF);
      __builtin_ia32_storedqusi512_mask(list_ + found_, __builtin_ia32_compresssi512_mask(slots, slots, bits),
                                        (1 << count) - 1);
      found_ += count;
    }
#else
    for (; total <= room_ && bits != 0; bits &= bits - 1) list_[found_++] = first + __builtin_ctz(bits);
#endif
    found_ = total;
  }

  [[nodiscard]] int finish() const { return found_; }

 private:
  int* list_;
  int room_;
  int found_ = 0;
};

#endif

template <class L, int D, bool ReachByType, bool Excludes, bool HasGhosts, class Writer = ListWriter>
struct BuildLists {
  using Real = typename L::Real;
  using T = typename L::T;
  using Arguments = ListArguments<Real>;
  using Numbers = double;
  using Position = Record<typename L::Word>;

  template <class Block>
  static void run(const Block& block, const Arguments& build, const Numbers& /*numbers*/) {
    block.for_each_run(Int64{build.store.count} * Writer::threads, [&](Int64 first, Int64 end) {
      for (Int64 item = first; item < end; ++item) list_one(block, build, static_cast<int>(item / Writer::threads));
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
    build.bins.template for_each_run_near<ReachByType, HasGhosts>(own, range, [&](int from, int to) {
      for (int first = from; first < to; first += 32) {
        const auto bit_of = [&](int other) {
          return static_cast<UInt32>(other - first) < 32 ? 1U << (other - first) : 0;
        };
        UInt32 bits = near_bits(build, own, first, smaller(to - first, 32)) & ~bit_of(slot);
        for (int i = 0; i < excluded.count; ++i) {
          const Record<int> four = build.excluded.begin(excluded)[i];
          unroll<4>([&]<int K>() { bits &= ~bit_of(four.words[K]); });
        }
        writer.add(first, bits);
      }
    });
  }

  static UInt32 near_bits(const Arguments& build, const Position& own, int first, int count) {
    const Position* others = build.store.positions + first;
    UInt32 bits = 0;
    int done = 0;
#ifdef __CUDACC_RTC__
    if constexpr (Writer::threads > 1) {
      const int lane = static_cast<int>(threadIdx.x) % Writer::threads;
      return __ballot_sync(~0U, lane < count && excess(build, own, L::load(others + lane)) < 0);
    }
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
    for (; done < count; done += L::width) bits |= negative_bits(excess(build, own, L::load(others + done))) << done;
#endif
    return bits & (~0U >> (32 - count));
  }

  // The square of the distance, less that of the reach.
  static T excess(const Arguments& build, const Position& own, const typename L::Records& others) {
    T sum = splat<T>(-build.reach.template as<Real>());
    if constexpr (ReachByType) {
      Array<int, L::width> types;
      for (int i = 0; i < L::width; ++i) types[i] = static_cast<int>(lane(others[3], i));
      sum = T{} - L::gather(build.reaches + own.words[3] * build.types, types.items);
    }
    unroll<D>([&]<int A>() {
      const T gap =
          L::ticks_between(others[A], splat<typename L::Words>(own.words[A])) * build.tick[A].template as<Real>();
      sum = multiply_add(gap, gap, sum);
    });
    return sum;
  }
};

}  // namespace sim::particles
