#pragma once

#ifndef __CUDACC_RTC__
#include <math.h>  // NOLINT(modernize-deprecated-headers): NVRTC has these names in the global namespace too
#endif

#include "core/kernels/lanes.hpp"

namespace sim {

// a*b + c. Kernels are compiled without contraction, so only this fuses, and always in the same places.
template <class T>
inline T multiply_add(T a, T b, T c) {
  [[maybe_unused]] constexpr bool single = sizeof(ScalarOf<T>) == 4;
#ifdef __AVX512F__
  constexpr int current_rounding = 4;
  if constexpr (sizeof(T) == 64 && single) return __builtin_ia32_vfmaddps512_mask(a, b, c, 0xffff, current_rounding);
  if constexpr (sizeof(T) == 64 && !single) return __builtin_ia32_vfmaddpd512_mask(a, b, c, 0xff, current_rounding);
#endif
#ifdef __FMA__
  if constexpr (sizeof(T) == 32 && single) return __builtin_ia32_vfmaddps256(a, b, c);
  if constexpr (sizeof(T) == 32 && !single) return __builtin_ia32_vfmaddpd256(a, b, c);
#endif
#if defined(__x86_64__) && !defined(__FMA__) && !defined(__CUDACC_RTC__)
  return a * b + c;
#else
  return per_lane([](auto x, auto y, auto z) { return ::fma(x, y, z); }, a, b, c);
#endif
}

// Within one unit in the last place.
template <class T>
inline T reciprocal(T value) {
#ifdef __CUDACC_RTC__
  if constexpr (sizeof(T) == 4) return __fdividef(1, value);
#endif
  return 1 / value;
}

// Correctly rounded.
template <class T>
inline T square_root(T value) {
  [[maybe_unused]] constexpr bool single = sizeof(ScalarOf<T>) == 4;
#if defined(__AVX512F__) && !defined(__clang__)
  constexpr int current_rounding = 4;
  if constexpr (sizeof(T) == 64 && single) return __builtin_ia32_sqrtps512_mask(value, value, 0xffff, current_rounding);
  if constexpr (sizeof(T) == 64 && !single) return __builtin_ia32_sqrtpd512_mask(value, value, 0xff, current_rounding);
#endif
#ifdef __AVX__
  if constexpr (sizeof(T) == 32 && single) return __builtin_ia32_sqrtps256(value);
  if constexpr (sizeof(T) == 32 && !single) return __builtin_ia32_sqrtpd256(value);
#endif
  return per_lane([](auto x) { return ::sqrt(x); }, value);
}

// Within two units in the last place.
template <class T>
inline T inverse_root(T value) {
#ifdef __CUDACC_RTC__
  return ::rsqrt(value);
#else
  return 1 / square_root(value);
#endif
}

// The start of a sum. Adding it changes no bit, so the compiler drops the addition, which it may not do for +0.
template <class T>
constexpr T empty_sum() {
  return splat<T>(-0.0);
}

template <int Sign, class T>
inline void add_signed(T& sum, T term) {
  if constexpr (Sign > 0) sum += term;
  if constexpr (Sign < 0) sum -= term;
}

// Unlike fmin and fmax, these keep a NaN, so that it cannot hide from an observable.
template <class T>
inline T minimum(T a, T b) {
  return select(a < b || a != a, a, b);  // NOLINT(misc-redundant-expression)
}

template <class T>
inline T maximum(T a, T b) {
  return select(a > b || a != a, a, b);  // NOLINT(misc-redundant-expression)
}

template <class T>
inline T sign(T value) {
  return select(value > 0, splat<T>(1), select(value < 0, splat<T>(-1), value));
}

// Takes the sign of the divisor, so that `x % period` is periodic through zero.
template <class T>
inline T modulo(T value, T divisor) {
  const T rest = per_lane([](auto a, auto b) { return ::fmod(a, b); }, value, divisor);
  return select(rest != 0 && (rest < 0) != (divisor < 0), rest + divisor, rest);
}

}  // namespace sim
