#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <vector>

#include "core/kernels/array.hpp"

namespace sim {

// Makes room for this many more. Filling a large vector otherwise spends most of its time on faults of small pages.
template <class T>
void reserve_more(std::vector<T>& values, std::size_t more) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (values.size() + more <= values.capacity()) return;
  values.reserve(values.size() + larger(more, values.size()));
  char* start = reinterpret_cast<char*>(values.data());
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(start) % huge_page;
  if (const std::size_t bytes = values.capacity() * sizeof(T); bytes > skipped + huge_page)
    ::madvise(start + skipped, (bytes - skipped) / huge_page * huge_page, MADV_HUGEPAGE);
}

}  // namespace sim
