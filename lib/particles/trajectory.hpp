#pragma once

#include "particles/trajectory_lists.hpp"

namespace sim::particles {

// Something that each particle has in each frame.
struct Quantity {
  std::string name;
  io::Type type;
  std::size_t components;
};

// Completes the plan of particles.h5md, which is H5MD and VTKHDF at once. The plan has the terms of the quantities and
// of the box's edges. The world and the configuration must outlive it.
void plan_trajectory(sets::SnapshotPlan& plan, const World& world, const Configuration& configuration,
                     const std::vector<Quantity>& quantities, const Constants& constants);

}  // namespace sim::particles
