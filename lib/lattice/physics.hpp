#pragma once

#include <algorithm>
#include <limits>
#include <optional>

#include "lattice/grid.hpp"

namespace sim::lattice {

enum class Collision { automatic, regularized, bgk, trt };

std::string name_of(Collision collision);

// The least and greatest that a formula takes in its region, as far as sampling shows.
struct Range {
  double least;
  double most;

  [[nodiscard]] double magnitude() const { return std::max(-least, most); }
};

struct Fluid {
  Expression viscosity;
  VectorFormula acceleration;
  Collision collision;
};

struct Mask {
  std::string name;
  Position position;
  Expression where;
  std::optional<std::size_t> fluid;  // its place among the fluids; a wall has none
  VectorFormula velocity;
};

// The sizes of what a scenario imposes, for choosing its step, collision and precision.
struct Scales {
  double speed = 0;  // of walls and of the initial flow
  Range viscosity{std::numeric_limits<double>::infinity(), 0};
  std::array<double, 3> acceleration{};
  double pressure = 0;  // how far the initial pressure strays from itself, or from 0

  void include(const Scales& other);
};

// The lattice section during one stage, in the user's units.
struct Physics {
  double density;
  std::vector<Fluid> fluids;  // the first fills all that no mask covers
  std::vector<Mask> masks;
  std::array<VectorFormula, 6> face_velocities;
  VectorFormula initial_velocity;
  Expression initial_pressure;
  Scales scales;
};

bool is_zero(const VectorFormula& vector);

// Formulas that vary in time are sampled over `steps` steps of length `dt`.
Physics read_physics(const scenario::Stage& stage, const Grid& grid, double dt, Int64 steps);

}  // namespace sim::lattice
