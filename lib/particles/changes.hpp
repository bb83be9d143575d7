#pragma once

#include "particles/configuration.hpp"

namespace sim::particles {

// Looks through all stages for what can change the particles' number or their terms.
Changes foresee_changes(const scenario::Stages& stages, const Configuration& configuration);

}  // namespace sim::particles
