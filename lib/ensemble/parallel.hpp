#pragma once

#include <exception>

#include "core/kernels/array.hpp"

namespace sim::ensemble {

// Calls body(i) for each i in [0, count), on all cores. If any throws, so does this, with the earliest's exception.
template <class Body>
void for_each_in_parallel(Int64 count, Body body) {
  Int64 first_failed = count;
  std::exception_ptr failure;
  constexpr Int64 fewest_worth_threads = 1000;
#pragma omp parallel if (count >= fewest_worth_threads)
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

}  // namespace sim::ensemble
