#pragma once

#include <cmath>

#include "lattice/stepper.hpp"

namespace sim::lattice {

// Interpolated walls leak a little. Giving the mass back where it was lost would cost an order of accuracy, so in a
// closed box it is given back evenly, which changes no flow. Observables see that done at every step; the state
// catches up now and then.
class MassKeeper {
 public:
  // Steps between updates. Any number that a sweep fuses divides it.
  static constexpr Int64 period = 240;

  static bool suits(const Model& model) {
    const Physics& physics = model.physics();
    return physics.flows && model.has_masks(Surface::smooth) && !physics.has(Boundary::Kind::inlet) &&
           !physics.has(Boundary::Kind::outlet);
  }

  // The excess density that every fluid cell has yet to give up.
  static double leaked(const State& state, const Report& now) {
    return (now.excess_mass - state.first_excess_mass) / state.geometry.passages().fluid_cells;
  }

  // Returns whether it changed the state.
  static bool update(State& state, const Report& now, Stepper& stepper) {
    constexpr double negligible = 1e-6;
    if (state.step == 0) state.first_excess_mass = now.excess_mass;
    if (std::abs(leaked(state, now)) < negligible) return false;
    stepper.add_density(state, -leaked(state, now));
    return true;
  }
};

}  // namespace sim::lattice
