#pragma once

#include "sets/engine.hpp"

namespace sim::coupling {

// Particles with a lattice, or with membranes, or both.
std::unique_ptr<sets::Engine> make_engine(const sets::EngineContext& context, const scenario::Option& schema);
bool is_needed(const scenario::Stage& stage);

// The lattice's, with the coupling's temperature.
sets::StepLimit largest_step(const scenario::Stages& stages, const scenario::Option& schema);

// How many updates the particles have made for each of the lattice's. Empty unless the engine has both.
std::optional<double> particle_share(const sets::Engine& engine);

}  // namespace sim::coupling
