#pragma once

#include "core/kernels/lanes.hpp"

namespace sim {

// One block of a launch on the CPU. A single core does the work of all its threads.
struct CpuBlock {
  // Whether neighbouring items should go to neighbouring threads, rather than a run of them to each.
  static constexpr bool interleaves = false;

  Int64 index;
  Int64 count;
  int threads;
  void* scratch;

  // Calls body(first, end) for this block's share of the items in [0, items).
  template <class Body>
  void for_each_run(Int64 items, Body body) const {
    for (Int64 first = index * threads; first < items; first += count * threads)
      body(first, smaller(first + threads, items));
  }

  // A number that tends to differ between callers that run at the same time.
  [[nodiscard]] Int64 worker() const { return index; }

  // Returns the value from before.
  template <class Integer>
  static Integer atomic_add(Integer* target, Integer value) {
    return __atomic_fetch_add(target, value, __ATOMIC_RELAXED);
  }

  // NOLINTBEGIN(readability-non-const-parameter): the builtin writes through the pointer
  static void atomic_max(UInt64* target, UInt64 value) {
    UInt64 seen = __atomic_load_n(target, __ATOMIC_RELAXED);
    while (seen < value &&
           !__atomic_compare_exchange_n(target, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
  }
  // NOLINTEND(readability-non-const-parameter)
};

}  // namespace sim
