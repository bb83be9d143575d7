#pragma once

#include "scenario/stage.hpp"

namespace sim::coupling {

// The scenario as each engine reads it. The particles' has their own time step, and the lattice's scalars and the
// membranes' results among its fields, so formulas, kernels, snapshots and checkpoints need know nothing of those.
class Sides {
 public:
  Sides(const scenario::Stages& whole, const scenario::Option& schema);

  int substeps;
  scenario::Stages fluid;  // empty if there is no lattice
  scenario::Stages particles;

  // Passes on the step at which a stage began.
  void begin_stage(std::size_t stage);

 private:
  const scenario::Stages& whole_;
};

// As the lattice reads one stage.
scenario::Node fluid_tree(const scenario::Stage& stage, const scenario::Stage& first);

// In the lattice's order.
std::vector<std::string> scalar_names(const scenario::Stage& stage);
// Only the first stage can tell.
bool has_membranes(const scenario::Stage& stage);

constexpr std::array<const char*, 6> membrane_fields{"membrane_fx",     "membrane_fy",   "membrane_fz",
                                                     "membrane_energy", "membrane_area", "membrane_volume"};

}  // namespace sim::coupling
