#pragma once

#include "particles/kernels/bins.hpp"

// Lists each particle's neighbours. Candidates are tested 32 at a time into a word of bits, and the bits become slots.
namespace sim::particles {

template <class Real>
struct ListArguments {
  Store<Real> store;
  Bins bins;
  Array<int, 3> range;
  NeighbourRows lists;
  TermRows excluded;
  const Real* reaches;  // squared, for each ordered pair of types
  int types;
  Array<double, 3> tick;
  double reach;  // squared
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
  template <class Block>
  ListWriter(const Block& block, int* list, int room)
      : held_(static_cast<uint2*>(block.scratch) + block.thread), stride_(block.threads), list_(list), room_(room) {}

  void add(int first, UInt32 bits) {
    if (bits == 0) return;
    held_[words_ * stride_] = {static_cast<UInt32>(first), bits};
    found_ += __popc(bits);
    if (++words_ == held_words) drain();
  }

  int finish() {
    drain();
    for (int i = written_; i % 4 != 0; ++i) push(0, i);
    return found_;
  }

 private:
  void drain() {
    const uint2* next = held_;
    uint2 word{};
    for (; written_ < found_; ++written_) {
      if (word.y == 0) {
        word = *next;
        next += stride_;
      }
      push(static_cast<int>(word.x) + __ffs(word.y) - 1, written_);
      word.y &= word.y - 1;
    }
    words_ = 0;
  }

  void push(int slot, int place) {
    four_ = {four_.y, four_.z, four_.w, slot};
    if (place % 4 == 3 && place < room_) *reinterpret_cast<int4*>(list_ + place - 3) = four_;
  }

  uint2* held_;
  int stride_;
  int* list_;
  int room_;
  int words_ = 0;
  int found_ = 0;
  int written_ = 0;
  int4 four_{};
};

#else

class ListWriter {
 public:
  template <class Block>
  ListWriter(const Block& /*block*/, int* list, int room) : list_(list), room_(room) {}

  void add(int first, UInt32 bits) {
    const int total = found_ + __builtin_popcount(bits);
#ifdef __AVX512F__
    using Slots = Vector<int, 16>;
    for (Slots slots = Lanes<float, 16>::counting_from(first); total <= room_ && bits != 0; bits >>= 16, slots += 16) {
      const int count = __builtin_popcount(bits & 0xFFFF);
      __builtin_ia32_storedqusi512_mask(list_ + found_, __builtin_ia32_compresssi512_mask(slots, slots, bits), (1 << count) - 1);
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

// A bit for each lane that is below its limit.
template <class T>
inline UInt32 bits_below(T values, T limits) {
  [[maybe_unused]] constexpr bool single = sizeof(ScalarOf<T>) == 4;
#ifdef __AVX512F__
  constexpr int less = 17;
  constexpr int current_rounding = 4;
  if constexpr (sizeof(T) == 64 && single) return __builtin_ia32_cmpps512_mask(values, limits, less, 0xffff, current_rounding);
  if constexpr (sizeof(T) == 64 && !single) return __builtin_ia32_cmppd512_mask(values, limits, less, 0xff, current_rounding);
#endif
#ifdef __AVX__
  if constexpr (sizeof(T) == 32 && single) return __builtin_ia32_movmskps256(with_bits_of<T>(values < limits));
  if constexpr (sizeof(T) == 32 && !single) return __builtin_ia32_movmskpd256(with_bits_of<T>(values < limits));
#endif
  UInt32 bits = 0;
  for (int i = 0; i < lane_count<T>; ++i) bits |= (lane(values, i) < lane(limits, i) ? 1U : 0U) << i;
  return bits;
}

template <class L, int D, bool ReachByType, bool Excludes>
struct BuildLists {
  using Real = typename L::Real;
  using T = typename L::T;
  using Arguments = ListArguments<Real>;
  using Numbers = double;
  using Position = Record<typename L::Word>;

  template <class Block>
  static void run(const Block& block, const Arguments& build, const Numbers& /*numbers*/) {
    block.for_each_run(build.store.count, [&](Int64 first, Int64 end) {
      for (Int64 slot = first; slot < end; ++slot) list_one(block, build, static_cast<int>(slot));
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
      ListWriter writer(block, build.lists.begin(row), room);
      search(build, slot, writer);
      row.count = writer.finish();
      if (row.count <= room) break;
      const UInt64 units = divide_up(row.count, unit);
      const UInt64 place = block.atomic_add(&status.pooled, units);
      row.start = static_cast<UInt32>(build.pool_start + place);
      if (place + units <= build.pool_size) continue;
      status.halt = build.step;
      break;
    }
    build.lists.rows[slot] = row;
    if (slot % sample_stride == 0) block.atomic_add(&status.sampled, static_cast<UInt64>(row.count));
  }

  static void search(const Arguments& build, int slot, ListWriter& writer) {
    const Position own = build.store.positions[slot];
    Row excluded{};
    if constexpr (Excludes) excluded = build.excluded.rows[slot];
    build.bins.for_each_run_near(build.bins.place_of(own), build.range, [&](int from, int to) {
      for (int first = from; first < to; first += 32) {
        const auto bit_of = [&](int other) { return static_cast<UInt32>(other - first) < 32 ? 1U << (other - first) : 0; };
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
    constexpr int together = L::width == 1 ? 4 : 1;
    UInt32 bits = 0;
#pragma GCC unroll 1
    for (int done = 0; done < count; done += together * L::width) {
      UInt32 some = 0;
      unroll<together>([&]<int K>() {
        some |= test(build, own, L::load(build.store.positions + first + done + K * L::width)) << (K * L::width);
      });
      bits |= some << done;
    }
    return bits & (~0U >> (32 - count));
  }

  static UInt32 test(const Arguments& build, const Position& own, const typename L::Records& others) {
    T square = empty_sum<T>();
    unroll<D>([&]<int A>() {
      const T gap = L::ticks_between(others[A], splat<typename L::Words>(own.words[A])) * static_cast<Real>(build.tick[A]);
      square = A == 0 ? gap * gap : multiply_add(gap, gap, square);
    });
    if constexpr (!ReachByType) return bits_below(square, splat<T>(build.reach));
    Array<int, L::width> types;
    for (int i = 0; i < L::width; ++i) types[i] = static_cast<int>(lane(others[3], i));
    return bits_below(square, L::gather(build.reaches + own.words[3] * build.types, types.items));
  }
};

}  // namespace sim::particles
