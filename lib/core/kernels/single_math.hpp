#pragma once

#include "core/kernels/math.hpp"

// The commonest functions in force laws, for vectors of floats. A call to a library saves and restores every vector
// register, which costs more than these do. The polynomials are minimax fits, good to about four units in the last
// place.
namespace sim::single {

template <class T, class... Rest>
inline T polynomial([[maybe_unused]] T x, float lowest, Rest... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return splat<T>(lowest);
  } else {
    return multiply_add(polynomial(x, higher...), x, splat<T>(lowest));
  }
}

constexpr int mantissa_bits = 23;
// The first part of ln 2 has so few bits that its multiples are exact.
constexpr float ln2_high = 0.693145751953125F;
constexpr float ln2_low = 1.42860682e-6F;

template <class T>
inline T exp(T x) {
  using Whole = IntegerOf<T>;
  x = select(x < -104, splat<T>(-104), select(x > 89, splat<T>(89), x));
  // Adding this rounds to a whole number, and leaves that in the low bits.
  const T rounder = splat<T>(0x1.8p23F);
  const T shifted = multiply_add(x, splat<T>(1.44269504F), rounder);  // NOLINT(modernize-use-std-numbers)
  const T doublings = shifted - rounder;
  const T rest = multiply_add(doublings, splat<T>(-ln2_low), multiply_add(doublings, splat<T>(-ln2_high), x));
  const T near_one = polynomial(rest, 1, 1.0F, 0.49999994F, 0.16666521F, 0.041668262F, 0.00836867F, 0.0013821024F);
  // In two factors, since one could not hold the extremes.
  const Whole power = __builtin_bit_cast(Whole, shifted) - __builtin_bit_cast(Whole, rounder);
  const auto two_to = [](Whole exponent) { return __builtin_bit_cast(T, (exponent + 127) << mantissa_bits); };
  return near_one * two_to(power >> 1) * two_to(power - (power >> 1));
}

// Subnormal numbers must count as zero, as they do in kernels.
template <class T>
inline T log(T x) {
  using Whole = IntegerOf<T>;
  const auto bits = __builtin_bit_cast(Whole, x);
  const Whole power = (bits - __builtin_bit_cast(int, 2.0F / 3)) >> mantissa_bits;
  const T rest = __builtin_bit_cast(T, bits - (power << mantissa_bits)) - 1;
  const T curve = polynomial(rest, -0.5F, 0.33333215F, -0.249998F, 0.20010446F, -0.16680376F, 0.14005306F, -0.12185714F,
                             0.13986897F, -0.12885657F);
  const T usual = multiply_add(convert<T>(power), splat<T>(ln2_high + ln2_low), multiply_add(curve, rest * rest, rest));
  const T infinity = splat<T>(__builtin_inff());
  return select(x > 0, select(x < infinity, usual, x), select(x == 0, -infinity, splat<T>(__builtin_nanf(""))));
}

template <class T>
inline T erfc(T x) {
  T size = select(x < 0, -x, x);
  size = select(size > 10.1F, splat<T>(10.1F), size);
  const T square = size * size;
  const T bell = exp(-square);
  const T scale = 1 / (size + 2);
  const T curve = polynomial(size * scale, 2, -2.5135178F, 0.97303056F, 0.42220852F, -0.18711473F, -0.24499206F,
                             0.17862594F, -0.33598718F, 0.5270124F, -0.32466766F, 0.069577828F);
  // The exponential would magnify the rounding of the square.
  const T tail = multiply_add(bell, multiply_add(-size, size, square), bell) * (scale * curve);
  return select(x < 0, 2 - tail, tail);
}

}  // namespace sim::single
