#pragma once

#include <cstddef>

namespace sim {

// What this process can still take: the least of the machine's free memory, its control group's limit (as set by
// Slurm or a container) and its own limit on address space.
std::size_t free_host_memory();

}  // namespace sim
