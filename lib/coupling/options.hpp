#pragma once

#include "scenario/option.hpp"

namespace sim::coupling {

// The key `particles.coupling`.
scenario::Option options();

}  // namespace sim::coupling
