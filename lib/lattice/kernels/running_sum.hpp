#pragma once

#include "core/kernels/array.hpp"

namespace sim::lattice {

// As the output type of sets::Evaluate, this adds each value to what is there.
struct RunningSum {
  double sum;

  explicit RunningSum(double value) : sum(value) {}
  RunningSum(const RunningSum&) = default;
  // NOLINTNEXTLINE(misc-unconventional-assign-operator)
  void operator=(const RunningSum& more) { sum += more.sum; }
};

// The sums of one cell, which lie together.
struct SumsElement {
  struct Arguments {
    const double* sums;
    Int64 count;
  };

  const double* sums;

  SumsElement(const Arguments& all, const double* /*numbers*/, Int64 number) : sums(all.sums + number * all.count) {}
};

}  // namespace sim::lattice
