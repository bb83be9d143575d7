#pragma once

#include "scenario/option.hpp"

namespace sim::run {

// Every key that a scenario may have.
const scenario::Option& schema();

}  // namespace sim::run
