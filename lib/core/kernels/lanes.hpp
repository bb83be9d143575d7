#pragma once

#include "core/kernels/array.hpp"

// Physics is templated on a number type: a scalar on the GPU, a GCC vector on the CPU. These work on both.
namespace sim {

template <class T>
concept Vectorised = requires(T value) { value[0] + value[0]; };

template <class T>
struct LaneTraits {
  using Scalar = T;
  using Integer = int;
  using Wide = double;
  static constexpr int count = 1;
};

#ifndef __CUDACC_RTC__
template <class Scalar, int Count>
struct VectorOf {
  using Type [[gnu::vector_size(Count * sizeof(Scalar))]] = Scalar;
};

template <class Scalar, int Count>
using Vector = typename VectorOf<Scalar, Count>::Type;

template <Vectorised T>
struct LaneTraits<T> {
  using Scalar = decltype(+T{}[0]);
  using Integer = decltype(T{} < T{});
  static constexpr int count = sizeof(T) / sizeof(Scalar);
  using Wide = Vector<double, count>;
};
#endif

template <class T>
using ScalarOf = typename LaneTraits<T>::Scalar;
// Integers whose comparisons can select between values of T.
template <class T>
using IntegerOf = typename LaneTraits<T>::Integer;
template <class T>
using DoubleOf = typename LaneTraits<T>::Wide;
template <class T>
constexpr int lane_count = LaneTraits<T>::count;

template <class T, class Value>
constexpr T splat(Value value) {
  if constexpr (Vectorised<T>) {
    return static_cast<ScalarOf<T>>(value) - T{};
  } else {
    return static_cast<T>(value);
  }
}

template <class To, class From>
inline To convert(From value) {
  return static_cast<To>(value);
}

#ifndef __CUDACC_RTC__
template <class To, Vectorised From>
inline To convert(From value) {
  return __builtin_convertvector(value, To);
}
#endif

template <class T>
inline ScalarOf<T> lane(T value, [[maybe_unused]] int index) {
  if constexpr (Vectorised<T>) {
    return value[index];
  } else {
    return value;
  }
}

template <class Condition, class T>
inline T select(Condition condition, T if_true, T if_false) {
  return condition ? if_true : if_false;
}

template <class Condition>
inline bool any(Condition condition) {
#ifdef __AVX512F__
  if constexpr (sizeof(Condition) == 64) {
    using Words = Vector<int, 16>;
    constexpr int not_equal = 4;
    return __builtin_ia32_cmpd512_mask(__builtin_bit_cast(Words, condition), Words{}, not_equal, 0xffff) != 0;
  }
#endif
#ifdef __AVX__
  if constexpr (sizeof(Condition) == 32) {
    const auto words = __builtin_bit_cast(Vector<long long, 4>, condition);
    return __builtin_ia32_ptestz256(words, words) == 0;
  }
#endif
  bool found = false;
  for (int i = 0; i < lane_count<Condition>; ++i) found |= lane(condition, i) != 0;
  return found;
}

// Applies a scalar function to each lane.
template <class Function, class T, class... Rest>
inline T per_lane(Function function, T first, Rest... rest) {
  if constexpr (Vectorised<T>) {
    T result{};
    for (int i = 0; i < lane_count<T>; ++i) result[i] = function(first[i], rest[i]...);
    return result;
  } else {
    return function(first, rest...);
  }
}

}  // namespace sim
