#pragma once

#include "sets/engine.hpp"

namespace sim::lattice {

// The longest step that follows the pulses and oscillations of the lattice's formulas. The stages have the step that
// the other limits give. Throws if one is too brief for any step within reason.
sets::StepLimit resolving_step(const scenario::Stages& stages, double duration);

}  // namespace sim::lattice
