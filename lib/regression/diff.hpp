#pragma once

#include <filesystem>

#include "run/comparison.hpp"

namespace sim::regression {

struct Difference {
  std::string description;
  double relative;  // to the dataset's largest magnitude; infinite if the two cannot be matched up
};

struct Diff {
  std::size_t compared = 0;             // datasets and columns
  std::vector<Difference> differences;  // those beyond the tolerance, the worst first
  double largest_tolerated = 0;         // relative
};

// Compares the output folders of two runs or two sweeps, timings aside. It holds little of either in memory at once.
Diff compare_runs(const std::filesystem::path& first, const std::filesystem::path& second,
                  const run::Comparison& allowed);

}  // namespace sim::regression
