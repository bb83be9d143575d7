#pragma once

#include "core/kernels/math.hpp"

// The C library's functions, for scalars and vectors alike. Whole vectors go to glibc's libmvec where it has them all,
// which is within four units in the last place.
namespace sim::quick {

#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 35 && defined(__AVX512F__)
constexpr int library_bytes = 64;
#define SIM_VECTOR_FORMS(name, letters, ...)                                                                       \
  Vector<float, 16> name(Vector<float, 16> __VA_OPT__(, Vector<float, 16>)) asm("_ZGVeN16" letters "_" #name "f"); \
  Vector<double, 8> name(Vector<double, 8> __VA_OPT__(, Vector<double, 8>)) asm("_ZGVeN8" letters "_" #name);
#elif defined(__GLIBC__) && __GLIBC_MINOR__ >= 35 && defined(__AVX2__)
constexpr int library_bytes = 32;
#define SIM_VECTOR_FORMS(name, letters, ...)                                                                   \
  Vector<float, 8> name(Vector<float, 8> __VA_OPT__(, Vector<float, 8>)) asm("_ZGVdN8" letters "_" #name "f"); \
  Vector<double, 4> name(Vector<double, 4> __VA_OPT__(, Vector<double, 4>)) asm("_ZGVdN4" letters "_" #name);
#else
constexpr int library_bytes = 0;
#define SIM_VECTOR_FORMS(...)
#endif

#define SIM_LANE_FORM(name)                                             \
  template <class... T>                                                 \
  inline auto name(T... values) {                                       \
    return per_lane([](auto... v) { return ::name(v...); }, values...); \
  }
#define SIM_UNARY(name) SIM_LANE_FORM(name) SIM_VECTOR_FORMS(name, "v")
#define SIM_BINARY(name) SIM_LANE_FORM(name) SIM_VECTOR_FORMS(name, "vv", second)

// clang-format off
SIM_UNARY(exp) SIM_UNARY(log) SIM_UNARY(log2) SIM_UNARY(log10) SIM_UNARY(cbrt) SIM_UNARY(erf) SIM_UNARY(erfc)
SIM_UNARY(sin) SIM_UNARY(cos) SIM_UNARY(tan) SIM_UNARY(asin) SIM_UNARY(acos) SIM_UNARY(atan)
SIM_UNARY(sinh) SIM_UNARY(cosh) SIM_UNARY(tanh) SIM_UNARY(asinh) SIM_UNARY(acosh) SIM_UNARY(atanh)
SIM_BINARY(pow) SIM_BINARY(hypot) SIM_BINARY(atan2)
SIM_LANE_FORM(floor) SIM_LANE_FORM(ceil) SIM_LANE_FORM(round)
    // clang-format on

    template <class T>
    inline T sqrt(T value) {
  return square_root(value);
}

// Calls one of these so that a scalar gets the same bits as a lane of a vector.
template <class Function, class T, class... Rest>
inline T as_lane(Function function, T first, Rest... rest) {
#ifndef __CUDACC_RTC__
  if constexpr (!Vectorised<T> && library_bytes > 0) {
    using Whole = Vector<T, library_bytes / sizeof(T)>;
    return function(splat<Whole>(first), splat<Whole>(rest)...)[0];
  }
#endif
  return function(first, rest...);
}

}  // namespace sim::quick
