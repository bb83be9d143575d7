#pragma once

#include "core/kernels/single_math.hpp"

// The C library's functions, for scalars and vectors alike. Whole vectors go to glibc's libmvec where it has them all,
// or to `single`. Both are within about four units in the last place.
namespace sim::quick {

#if defined(__GLIBC__) && __GLIBC_MINOR__ >= 35 && defined(__AVX512F__)
constexpr int library_bytes = 64;
#define SIM_FLOATS "_ZGVeN16"
#define SIM_DOUBLES "_ZGVeN8"
#elif defined(__GLIBC__) && __GLIBC_MINOR__ >= 35 && defined(__AVX2__)
constexpr int library_bytes = 32;
#define SIM_FLOATS "_ZGVdN8"
#define SIM_DOUBLES "_ZGVdN4"
#else
constexpr int library_bytes = 0;
#endif

#ifdef SIM_FLOATS
using Floats = Vector<float, library_bytes / 4>;
using Doubles = Vector<double, library_bytes / 8>;
#define SIM_VECTOR_FORMS(name, letters, ...)                                      \
  Floats name(Floats __VA_OPT__(, Floats)) asm(SIM_FLOATS letters "_" #name "f"); \
  Doubles name(Doubles __VA_OPT__(, Doubles)) asm(SIM_DOUBLES letters "_" #name);
#define SIM_OWN_FORMS(name)                                          \
  inline Floats name(Floats values) { return single::name(values); } \
  Doubles name(Doubles) asm(SIM_DOUBLES "v_" #name);
#else
#define SIM_VECTOR_FORMS(...)
#define SIM_OWN_FORMS(name)
#endif

#define SIM_LANE_FORM(name)                                             \
  template <class... T>                                                 \
  inline auto name(T... values) {                                       \
    return per_lane([](auto... v) { return ::name(v...); }, values...); \
  }
#define SIM_UNARY(name) SIM_LANE_FORM(name) SIM_VECTOR_FORMS(name, "v")
#define SIM_BINARY(name) SIM_LANE_FORM(name) SIM_VECTOR_FORMS(name, "vv", second)
#define SIM_COMMON(name) SIM_LANE_FORM(name) SIM_OWN_FORMS(name)

// clang-format off
SIM_COMMON(exp) SIM_COMMON(log) SIM_COMMON(erfc) SIM_UNARY(log2) SIM_UNARY(log10) SIM_UNARY(cbrt) SIM_UNARY(erf)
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
