#pragma once

#include "lattice/geometry.hpp"
#include "sets/engine.hpp"

// What `max_speed`, `collision: auto` and `precision: auto` decide. docs/lattice.md gives the reasons.
namespace sim::lattice {

constexpr double highest_sound_mach = 0.3;

sets::StepLimit largest_step(const scenario::Stages& stages);

// Whether the body force along periodic axes could compress the fluid against an obstacle.
bool is_squeezed(const Grid& grid, const Units& units, const Scales& scales);

// A run, as far as the choices depend on it.
struct Regime {
  Grid grid;
  Units units;
  Scales scales;  // over all stages; the speed includes max_speed
  Int64 steps;
  Passages passages;
  bool is_driven_by_velocity;  // or else only by forces and pressures
  bool depends_on_shear;
  bool has_sources;
};

template <class T>
struct Choice {
  T value;
  std::string reason;
};

Choice<Collision> choose_collision(const Regime& regime);
Choice<bool> needs_double(const Regime& regime);

}  // namespace sim::lattice
