#pragma once

#include "core/kernels/quick_math.hpp"
#include "core/kernels/random.hpp"
#include "particles/kernels/records.hpp"

namespace sim::particles {

// What a draw is for. These stand where a formula's draws have their place in the scenario.
enum Site : UInt32 { closing_site = 1, opening_site, pair_site, bath_site, creation_site, division_site };
// Each is the first of several.
constexpr UInt32 ending_site = 8;
constexpr UInt32 forming_site = 256;

// Random numbers for one step, keyed by one or two whole numbers for each lane.
template <class L>
class Noise {
  using T = typename L::T;
  using Real = typename L::Real;
  using Bits = Pack<UInt32, L::width>;

 public:
  Noise(UInt32 seed, Site site, Int64 step, typename L::Words first, typename L::Words second = typename L::Words{})
      : bits_(philox<Bits>({convert<Bits>(first), convert<Bits>(second), splat<Bits>(step), splat<Bits>(step >> 32)},
                           {seed, site})) {}

  // In (-1/2, 1/2).
  [[nodiscard]] T centred(int word) const {
    return multiply_add(convert<T>(with_bits_of<Pack<int, L::width>>(bits_[word])), splat<T>(0x1p-32),
                        splat<T>(0x1p-33));
  }

  // By Box and Muller's method.
  [[nodiscard]] Array<T, 3> normals() const {
    constexpr Real full_turn = 6.283185307179586;
    const T first_radius = radius(0);
    const T angle = centred(1) * full_turn;
    return {first_radius * cosine(angle), first_radius * sine(angle), radius(2) * cosine(centred(3) * full_turn)};
  }

 private:
  [[nodiscard]] T radius(int word) const {
    const T unit = multiply_add(convert<T>(with_bits_of<Pack<int, L::width>>(bits_[word] >> 1)), splat<T>(0x1p-31),
                                splat<T>(0x1p-32));
    const T square = logarithm(unit) * Real{-2};
    return square * inverse_root(select(square > Real(1e-12), square, splat<T>(1e-12)));
  }

  // The GPU's own approximations are good to 1e-6, which noise cannot show.
#ifdef __CUDACC_RTC__
  static T logarithm(T value) { return sizeof(T) == 4 ? __logf(value) : ::log(value); }
  static T sine(T angle) { return sizeof(T) == 4 ? __sinf(angle) : ::sin(angle); }
  static T cosine(T angle) { return sizeof(T) == 4 ? __cosf(angle) : ::cos(angle); }
#else
  static T logarithm(T value) { return quick::log(value); }
  static T sine(T angle) { return quick::sin(angle); }
  static T cosine(T angle) { return quick::cos(angle); }
#endif

  Array<Bits, 4> bits_;
};

}  // namespace sim::particles
