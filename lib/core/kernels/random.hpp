#pragma once

#include "core/kernels/lanes.hpp"

namespace sim {

// The high and the low half of each product.
template <class Words>
inline Array<Words, 2> multiply_wide(Words words, UInt32 factor) {
#ifndef __CUDACC_RTC__
  if constexpr (Vectorised<Words>) {
    using Pairs = Vector<UInt64, lane_count<Words> / 2>;
    constexpr UInt64 low_half = 0xFFFFFFFF;
    const auto multiply_low_halves = [&](Pairs pairs) {
#ifdef __AVX2__
      asm("vpmuludq %2, %1, %0" : "=v"(pairs) : "v"(pairs), "v"(splat<Pairs>(factor)));
      return pairs;
#else
      return (pairs & low_half) * factor;
#endif
    };
    const Pairs even = multiply_low_halves(__builtin_bit_cast(Pairs, words));
    const Pairs odd = multiply_low_halves(__builtin_bit_cast(Pairs, words) >> 32);
    return {__builtin_bit_cast(Words, (even >> 32) | (odd & ~low_half)),
            __builtin_bit_cast(Words, (even & low_half) | (odd << 32))};
  } else
#endif
  {
    const UInt64 product = static_cast<UInt64>(words) * factor;
    return {static_cast<UInt32>(product >> 32), static_cast<UInt32>(product)};
  }
}

// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).
template <class Words = UInt32>
inline Array<Words, 4> philox(Array<Words, 4> counter, Array<UInt32, 2> key) {
  unroll<10>([&]<int Round>() {
    const Array<Words, 2> first = multiply_wide(counter[0], 0xD2511F53U);
    const Array<Words, 2> second = multiply_wide(counter[2], 0xCD9E8D57U);
    counter = {second[0] ^ counter[1] ^ (key[0] + Round * 0x9E3779B9U), second[1],
               first[0] ^ counter[3] ^ (key[1] + Round * 0xBB67AE85U), first[1]};
  });
  return counter;
}

// Uniform in (0, 1). The arguments are whole numbers: a 32-bit seed and call site, an element and a step.
inline double unit_draw(double seed, double site, double element, double step) {
  const auto id = static_cast<UInt64>(element);
  const auto when = static_cast<UInt64>(step);
  const Array<UInt32, 4> bits = philox({static_cast<UInt32>(id), static_cast<UInt32>(id >> 32),
                                        static_cast<UInt32>(when), static_cast<UInt32>(when >> 32)},
                                       {static_cast<UInt32>(seed), static_cast<UInt32>(site)});
  const UInt64 mantissa = (static_cast<UInt64>(bits[0]) << 20) | (bits[1] >> 12);
  return (static_cast<double>(mantissa) + 0.5) * 0x1p-52;
}

template <Vectorised T>
inline T unit_draw(T seed, T site, T element, T step) {
  return per_lane([](auto... v) { return unit_draw(v...); }, seed, site, element, step);
}

}  // namespace sim
