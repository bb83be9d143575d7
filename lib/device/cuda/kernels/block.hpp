#pragma once

#include "core/kernels/array.hpp"

namespace sim {

extern __shared__ __align__(16) unsigned char shared_memory[];

// One thread's view of its block. See CpuBlock for the members that both have.
struct CudaBlock {
  static constexpr bool interleaves = true;

  Int64 index = blockIdx.x;
  Int64 count = gridDim.x;
  int threads = static_cast<int>(blockDim.x);
  int thread = static_cast<int>(threadIdx.x);
  void* scratch = shared_memory;

  template <class Body>
  void for_each_run(Int64 items, Body body) const {
    for (Int64 item = worker(); item < items; item += count * threads) body(item, item + 1);
  }

  [[nodiscard]] Int64 worker() const { return index * threads + thread; }

  static void barrier() { __syncthreads(); }
  static void warp_barrier() { __syncwarp(); }

  // For all blocks of a persistent launch. Their arrivals add up to 2^31, which flips the top bit of a word that starts
  // at 0 and needs no clearing.
  void grid_barrier(UInt32* arrivals) const {
    constexpr UInt32 top_bit = 1U << 31;
    barrier();
    if (thread == 0) {
      const UInt32 share = index == 0 ? top_bit - static_cast<UInt32>(count - 1) : 1;
      UInt32 before = 0;
      asm volatile("atom.release.gpu.add.u32 %0, [%1], %2;" : "=r"(before) : "l"(arrivals), "r"(share) : "memory");
      for (UInt32 now = before; ((now ^ before) & top_bit) == 0;)
        asm volatile("ld.acquire.gpu.u32 %0, [%1];" : "=r"(now) : "l"(arrivals) : "memory");
    }
    barrier();
  }

  // Returns the value from before.
  template <class Integer>
  static Integer atomic_add(Integer* target, Integer value) {
    return atomicAdd(target, value);
  }

  static void atomic_max(UInt64* target, UInt64 value) {
    // Looking first keeps millions of threads from queueing on one address.
    if (*static_cast<volatile UInt64*>(target) < value) atomicMax(target, value);
  }
};

}  // namespace sim
