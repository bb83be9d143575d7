#pragma once

#include "scenario/option.hpp"

namespace sim::scenario {

// For editors. It knows keys and choices in lower case only, and does not look into formulas.
std::string json_schema(const Option& root);

}  // namespace sim::scenario
