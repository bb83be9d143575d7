#pragma once

#include "core/kernels/math.hpp"

// Keeps rare work from taking the registers and the compile time of the loop that calls it.
#ifdef __CUDACC_RTC__
#define SIM_OUT_OF_LINE __noinline__
#else
#define SIM_OUT_OF_LINE [[gnu::noinline]]
#endif

namespace sim::ensemble {

constexpr double pi = 3.141592653589793;
constexpr double never = 0x1.fffffffffffffp1023;

inline double not_a_number() { return __builtin_bit_cast(double, 0x7ff8000000000000ULL); }

template <class Real>
using MaskOf = decltype(Real{} < Real{});

// Calls body(i) for each i in [0, Count). Only an unrolled loop lets arrays stay in registers.
template <int Count, bool Unrolled = true, class Body>
inline void repeat(Body body) {
  if constexpr (Unrolled) {
    unroll<Count>([&]<int I> { body(I); });
  } else {
#ifdef __CUDACC_RTC__
#pragma unroll 1
#else
#pragma GCC unroll 1
#endif
    for (int i = 0; i < Count; ++i) body(i);
  }
}

// Rounds down a number whose size is below 2^51.
template <class Real>
inline Real whole(Real value) {
  if constexpr (Vectorised<Real>) {
    const Real nearest = (value + 0x1.8p52) - 0x1.8p52;
    return select(nearest > value, nearest - 1, nearest);
  } else {
    return ::floor(value);
  }
}

inline double absolute(double value) { return ::fabs(value); }

template <Vectorised Real>
inline Real absolute(Real value) {
  using Bits = IntegerOf<Real>;
  return reinterpret_cast<Real>(reinterpret_cast<Bits>(value) & 0x7fffffffffffffff);
}

// These two refine the hardware's estimate to about one unit in the last place, several times faster than a division.
#ifdef __CUDACC_RTC__
inline double inverse(double value) {
  double guess;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(value));
  const double error = ::fma(-value, guess, 1.0);
  return ::fma(guess, ::fma(error, error, error), guess);
}

inline double inverse_root(double value) {
  double guess;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(value));
  const double error = ::fma(-value * guess, guess, 1.0);
  return ::fma(guess * error, ::fma(error, 0.375, 0.5), guess);
}
#else
template <class Real>
inline Real inverse(Real value) {
#if defined(__AVX512F__) && !defined(__clang__)
  if constexpr (sizeof(Real) == 64) {
    const Real guess = __builtin_ia32_rcp14pd512_mask(value, value, 0xff);
    const Real error = multiply_add(-value, guess, splat<Real>(1));
    const Real half = multiply_add(error, error, error);
    return multiply_add(guess, multiply_add(error * error, half, half), guess);
  }
#endif
  return 1 / value;
}

template <class Real>
inline Real inverse_root(Real value) {
#if defined(__AVX512F__) && !defined(__clang__)
  if constexpr (sizeof(Real) == 64) {
    const Real guess = __builtin_ia32_rsqrt14pd512_mask(value, value, 0xff);
    const Real error = multiply_add(-value * guess, guess, splat<Real>(1));
    const Real low = multiply_add(error, splat<Real>(3.0 / 8), splat<Real>(0.5));
    const Real high = multiply_add(error, splat<Real>(35.0 / 128), splat<Real>(5.0 / 16));
    return multiply_add(guess * error, multiply_add(error * error, high, low), guess);
  }
#endif
  return 1 / square_root(value);
}
#endif

}  // namespace sim::ensemble
