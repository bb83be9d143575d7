#pragma once

#include "particles/stepper.hpp"

namespace sim::particles {

// In both, `id` is the particle's place in the arrays by id.

// The face that a particle was stopped at by the step that has just failed, if that face has a potential.
std::optional<int> face_crossed(const World& world, const Physics& physics, int id);

// Says which term is to blame for a particle that cannot go on. The step must be closed, and the terms measured.
std::string explain_loss(const World& world, const Physics& physics, int id, std::optional<int> face);

}  // namespace sim::particles
