#pragma once

#include "regression/suite.hpp"

namespace sim::regression {

// A check that failed is a `failure`. A scenario that could not be run is an `error`.
std::string junit_xml(const std::vector<Case>& cases);

}  // namespace sim::regression
