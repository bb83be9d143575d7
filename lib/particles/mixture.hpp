#pragma once

#include "particles/pairs.hpp"

namespace sim::particles {

// Sets apart the types that are rare and reach much farther than the commonest, such as colloids in a solvent.
// Without any, every length here is the longest cutoff.
struct Mixture {
  UInt64 large_types = 0;
  double large_count = 0;
  std::array<std::array<double, 2>, 2> cutoffs{};  // the longest between the small and the large, each way round
  double typical = 0;                              // the one cutoff that would give as many neighbours
  double longest = 0;

  Mixture(const Pairs& pairs, const Census& census, int dimensions);

  // For the bins of the small or the large. Most searches are the small ones', and none should cross many bins.
  [[nodiscard]] double bin_width(int grid) const;
};

}  // namespace sim::particles
