#pragma once

#include <algorithm>
#include <exception>
#include <vector>

#include "core/kernels/array.hpp"

namespace sim {

// Calls body(i) for each i in [0, count), on all cores. If any throws, so does this, with the earliest's exception.
template <class Body>
void for_each_in_parallel(Int64 count, Body body, Int64 fewest_worth_threads = 1000) {
  // Even a region of one thread costs a system call.
  if (count < fewest_worth_threads) {
    for (Int64 i = 0; i < count; ++i) body(i);
    return;
  }
  Int64 first_failed = count;
  std::exception_ptr failure;
#pragma omp parallel
  {
    bool has_failed = false;
#pragma omp for schedule(static)
    for (Int64 i = 0; i < count; ++i) {
      try {
        if (!has_failed) body(i);
      } catch (...) {
        has_failed = true;
#pragma omp critical
        if (i < first_failed) {
          first_failed = i;
          failure = std::current_exception();
        }
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

// Pieces are sorted side by side, and then merged in pairs.
template <class T, class Key>
void sort_in_parallel(std::vector<T>& values, Key key) {
  constexpr Int64 piece = 1 << 14;
  const auto at = [&](Int64 place) { return values.begin() + std::min<Int64>(place, std::ssize(values)); };
  for (Int64 length = piece; length == piece || length < 2 * std::ssize(values); length *= 2) {
    const auto order = [&](Int64 i) {
      if (length == piece) return void(std::ranges::sort(at(i * length), at((i + 1) * length), {}, key));
      std::ranges::inplace_merge(at(i * length), at(i * length + length / 2), at((i + 1) * length), {}, key);
    };
    for_each_in_parallel(divide_up<Int64>(std::ssize(values), length), order, 2);
  }
}

}  // namespace sim
