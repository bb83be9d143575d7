#pragma once

#include "scenario/option.hpp"

namespace sim::particles {

scenario::Option options();

}  // namespace sim::particles
