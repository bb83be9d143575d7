#pragma once

#include "lattice/physics.hpp"

namespace sim::lattice {

// A mask's name and place, without what it does. If it has a file, its formula reads volume number `volume`.
Mask read_region(const scenario::Setting& settings, const Grid& grid, const formula::Scope& at_start, int volume);

}  // namespace sim::lattice
