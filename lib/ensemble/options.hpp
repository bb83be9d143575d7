#pragma once

#include "scenario/option.hpp"

namespace sim::ensemble {

scenario::Option options();

}  // namespace sim::ensemble
