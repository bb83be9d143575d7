#pragma once

#include "core/kernels/array.hpp"

namespace sim::lattice {

// Lets a guest call off steps that are queued already. No launch shuts its own gate, so all its threads agree.
struct Gate {
  const Int64* halt;
  Int64 step;

  [[nodiscard]] bool is_open() const { return step < *halt; }
};

template <class Kernel>
struct Gated {
  struct Arguments {
    Gate gate;
    typename Kernel::Arguments own;
  };
  using Numbers = typename Kernel::Numbers;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    if (arguments.gate.is_open()) Kernel::run(block, arguments.own, numbers);
  }
};

}  // namespace sim::lattice
