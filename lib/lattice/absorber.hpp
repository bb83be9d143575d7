#pragma once

#include "lattice/stepper.hpp"

namespace sim::lattice {

// Lets sound out. An inlet and an outlet both reflect it, so the box would ring like an organ pipe long after any
// start.
//
// The outlets' pressure gives way in proportion to the outflow less the inflow, which is 0 in incompressible flow. It
// acts on the mean over the faces, so vortices do not feel it. Each flow is measured over the slab that sound crosses
// before the next update, which keeps the delay from feeding any wave.
class Absorber {
 public:
  // Whether all the flow comes in and goes out by inlet and outlet faces, with some of it by an inlet.
  static bool suits(const Physics& physics, const Grid& grid);

  Absorber(const Physics& physics, const Grid& grid);

  // Updates are due at multiples of this many steps.
  [[nodiscard]] Int64 period() const { return period_; }
  void update(State& state, Stepper& stepper) const;

 private:
  Int64 period_;
  double memory_steps_;
  std::vector<Stepper::Gauging> slabs_;
  std::vector<int> faces_;
  std::vector<bool> is_outlet_;
};

}  // namespace sim::lattice
