#pragma once

#include "particles/kernels/bins.hpp"

#ifndef __CUDACC_RTC__
#include "device/cpu/kernels/vector.hpp"
#endif

namespace sim::particles {

#ifndef __CUDACC_RTC__

// The sign of each lane.
template <class T>
inline UInt32 negative_bits(T values) {
  [[maybe_unused]] constexpr bool single = sizeof(ScalarOf<T>) == 4;
#ifdef __AVX512DQ__
  if constexpr (single) return __builtin_ia32_cvtd2mask512(with_bits_of<Vector<int, sizeof(T) / 4>>(values));
  if constexpr (!single) return __builtin_ia32_cvtq2mask512(with_bits_of<Vector<Int64, sizeof(T) / 8>>(values));
#elif defined(__AVX2__)
  if constexpr (single) return __builtin_ia32_movmskps256(values);
  if constexpr (!single) return __builtin_ia32_movmskpd256(values);
#endif
  UInt32 bits = 0;
  for (int i = 0; i < lane_count<T>; ++i) bits |= (values[i] < 0 ? 1U : 0U) << i;
  return bits;
}

// For each byte, the places of its set bits, one to a byte.
inline constexpr Array<UInt64, 256> places_of_bits = [] {
  Array<UInt64, 256> places{};
  for (int byte = 0; byte < 256; ++byte) {
    for (int bit = 7; bit >= 0; --bit) {
      if ((byte >> bit & 1) != 0) places[byte] = places[byte] << 8 | bit;
    }
  }
  return places;
}();

// Writes the slots that the bits stand for, and may write a vector past them.
template <int Width>
inline void write_slots(int* list, int first, UInt32 bits) {
#ifdef __AVX512F__
  const Vector<int, 16> slots = Lanes<float, 16>::counting_from(first);
  store_vector(list, __builtin_ia32_compresssi512_mask(slots, slots, bits));
#else
  for (int done = 0; done < Width; done += 8) {
    const UInt32 byte = bits >> done & 255;
    const auto places = with_bits_of<Vector<unsigned char, 8>>(places_of_bits[byte]);
    store_vector(list, convert<Vector<int, 8>>(places) + (first + done));
    list += __builtin_popcount(byte);
  }
#endif
}

#endif

// All that lies within a reach of one slot, and a rounding more. In `float` it goes by the upper 32 bits of positions.
template <class Rough>
class Ball {
  using Word = typename WordsOf<Rough>::Word;

 public:
  template <class Real>
  Ball(const Store<Real>& store, int slot, double reach_at_scale_1)
      : centre_(upper_words<Real, 1>(store.positions + slot)) {
    constexpr bool is_cut = sizeof(Rough) < sizeof(Real);
    const Array<double, 3>& tick = store.geometry.tick;
    const double blur = is_cut ? (tick[0] + tick[1] + tick[2]) * 0x1p32 : 0;
    const double unit = (is_cut ? 0x1p32 : 1) * (1 - 1e-5) / (reach_at_scale_1 + blur);
    unroll<3>([&]<int A>() { tick_[A] = static_cast<Rough>(tick[A] * unit); });
  }

  template <class Real, int Width>
  static Array<Pack<Word, Width>, 3> upper_words(const Record<typename WordsOf<Real>::Word>* positions) {
    const auto whole = Lanes<Real, Width>::load(positions);
    const auto upper = [&](int axis) {
      return convert<Pack<Word, Width>>(whole[axis] >> 8 * (sizeof(Real) - sizeof(Rough)));
    };
    return {upper(0), upper(1), upper(2)};
  }

  // Negative inside it.
  template <int Width>
  [[nodiscard]] Pack<Rough, Width> excess(const Array<Pack<Word, Width>, 3>& places) const {
    using L = Lanes<Rough, Width>;
    auto sum = splat<typename L::T>(-1);
    unroll<3>([&]<int A>() {
      const auto gap = L::ticks_between(places[A], splat<typename L::Words>(centre_[A])) * tick_[A];
      sum = multiply_add(gap, gap, sum);
    });
    return sum;
  }

  template <int Width, class Real>
  [[nodiscard]] Pack<Rough, Width> excess_of_slots(const Store<Real>& store, int first) const {
    return excess<Width>(upper_words<Real, Width>(store.positions + first));
  }

 private:
  Array<Word, 3> centre_;
  Array<Rough, 3> tick_;
};

// Visits every slot within `reach` of one, and perhaps a few more: itself, and some that are a rounding farther.
// `range` must cover the reach and how far particles may be from their anchors.
template <class Real, class Visit>
inline void for_each_slot_near(const Store<Real>& store, const Bins& bins, const BinRange& range, int slot,
                               double reach_at_scale_1, Visit visit) {
  const auto own = store.positions[slot];
#ifdef __CUDACC_RTC__
  // A GPU is slow to convert 64 bits.
  const Ball<float> ball(store, slot, reach_at_scale_1);
  // The threads of a warp first test a word of candidates each, so that they then visit together.
  bins.for_each_run_near(own, range, [&](int from, int to) {
    for (int first = from; first < to; first += 32) {
      UInt32 bits = 0;
      for (int i = 0; i < smaller(to - first, 32); ++i)
        bits |= ball.excess_of_slots<1>(store, first + i) < 0 ? 1U << i : 0;
      for (; bits != 0; bits &= bits - 1) visit(first + __ffs(bits) - 1);
    }
  });
#else
  // Slots are gathered with no branch on what was found.
  using L = Lanes<Real, vector_bytes / sizeof(Real)>;
  const Ball<Real> ball(store, slot, reach_at_scale_1);
  constexpr int batch = 256;
  Array<int, batch + 32> found;
  int count = 0;
  const auto drain = [&] {
    for (int i = 0; i < count; ++i) visit(found[i]);
    count = 0;
  };
  bins.for_each_run_near(own, range, [&](int from, int to) {
    int first = from;
    do {
      const UInt32 bits = negative_bits(ball.template excess_of_slots<L::width>(store, first)) &
                          ((1U << smaller(to - first, L::width)) - 1);
      write_slots<L::width>(found.items + count, first, bits);
      count += __builtin_popcount(bits);
      if (count >= batch) drain();
    } while ((first += L::width) < to);
  });
  drain();
#endif
}

}  // namespace sim::particles
