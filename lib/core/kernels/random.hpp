#pragma once

#include "core/kernels/array.hpp"

namespace sim {

// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).
constexpr Array<UInt32, 4> philox(Array<UInt32, 4> counter, Array<UInt32, 2> key) {
  for (int round = 0; round < 10; ++round) {
    const UInt64 first = 0xD2511F53ULL * counter[0];
    const UInt64 second = 0xCD9E8D57ULL * counter[2];
    counter = {static_cast<UInt32>(second >> 32) ^ counter[1] ^ key[0], static_cast<UInt32>(second),
               static_cast<UInt32>(first >> 32) ^ counter[3] ^ key[1], static_cast<UInt32>(first)};
    key = {key[0] + 0x9E3779B9U, key[1] + 0xBB67AE85U};
  }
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

}  // namespace sim
