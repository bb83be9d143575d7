#pragma once

#include "ensemble/kernels/arguments.hpp"

// Worked out in extended precision: an error in a weight would be the same at every step, and add up.
namespace sim::ensemble {

Collocation gauss_radau_table();
Collocation gauss_legendre_table();

}  // namespace sim::ensemble
