#pragma once

#include "core/kernels/lanes.hpp"

namespace sim {

#if defined(__AVX512F__)
constexpr int vector_bytes = 64;
#elif defined(__AVX2__)
constexpr int vector_bytes = 32;
#else
constexpr int vector_bytes = 16;
#endif

template <class Scalar>
using NativeVector = Vector<Scalar, vector_bytes / sizeof(Scalar)>;

template <class T>
inline T load_vector(const ScalarOf<T>* source) {
  T value;
  __builtin_memcpy(&value, source, sizeof value);
  return value;
}

template <class T>
inline void store_vector(ScalarOf<T>* destination, T value) {
  // Unlike memcpy, a typed store tells the compiler that it changes no pointer or size.
  using Unaligned [[gnu::aligned(sizeof(ScalarOf<T>))]] = T;
  *reinterpret_cast<Unaligned*>(destination) = value;
}

// Stores the first `count` lanes.
template <int Stride, class T>
inline void store_lanes(ScalarOf<T>* destination, T value, int count) {
#ifdef __AVX512F__
  if constexpr (Stride == 1) {
    const int words = (1 << count * sizeof(ScalarOf<T>) / 4) - 1;
    return __builtin_ia32_storedqusi512_mask(reinterpret_cast<int*>(destination),
                                             __builtin_bit_cast(Vector<int, 16>, value), words);
  }
#endif
  for (int i = 0; i < count; ++i) destination[i * Stride] = value[i];
}

// The same for a vector of any size, and quickest if that is all of them.
template <int Stride = 1, class T>
inline void store_first(ScalarOf<T>* destination, T value, int count) {
  if (Stride == 1 && count == lane_count<T>) [[likely]]
    return store_vector(destination, value);
  if constexpr (sizeof(T) == vector_bytes) {
    store_lanes<Stride>(destination, value, count);
  } else {
    for (int i = 0; i < count; ++i) destination[i * Stride] = value[i];
  }
}

// Stores past the cache, which saves reading the line first. `destination` must be aligned to the vector.
template <class T>
inline void stream_vector(ScalarOf<T>* destination, T value) {
#ifdef __AVX__
  asm("vmovntps %1, %0" : "=m"(*reinterpret_cast<T*>(destination)) : "v"(value));
#else
  store_vector(destination, value);
#endif
}

// Makes streamed stores visible to other cores.
inline void finish_streaming() {
#ifdef __AVX__
  asm volatile("sfence" ::: "memory");
#endif
}

// Starts bringing a line into the second-level cache.
inline void prefetch(const void* address) {
  __builtin_prefetch(address, 0, 2);
  // Without this, GCC takes a function that only prefetches for one that does nothing, and drops the call.
  asm volatile("");
}

// Hides where an address came from. Otherwise GCC works out all those that follow from it ahead of a loop, and runs out
// of registers.
template <class T>
inline T* opaque(T* address) {
  asm("" : "+r"(address));
  return address;
}

// 0, 1, 2...
template <class T>
inline T lane_numbers() {
  T numbers{};
  for (int i = 0; i < lane_count<T>; ++i) numbers[i] = i;
  return numbers;
}

}  // namespace sim
