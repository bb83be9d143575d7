#pragma once

#include "particles/packing.hpp"

namespace sim::particles {

// A particle at random is a walk of one place.
struct WalkPlan {
  int count;
  int length;
  double spacing;
};

// Collective. Finds random walks that meet an entry's `where`, `min_distance`, `start` and `direction`, and gives every
// rank each in turn. They are the same for any number of ranks and threads.
void take_walks(const Packing& packing, const WalkPlan& plan, const std::function<void(std::span<const Point>)>& keep);

}  // namespace sim::particles
