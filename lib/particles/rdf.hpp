#pragma once

#include "particles/stepper.hpp"

namespace sim::particles {

// The radial distribution function, as the table `observe.tables.NAME` asks for it.
sets::TablePlan radial_distribution(World& world, const Physics& physics, const scenario::Setting& table);

}  // namespace sim::particles
