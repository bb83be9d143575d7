#include "lattice/choices.hpp"

#include <fmt/core.h>

#include <cmath>

#include "lattice/kernels/geometry.hpp"

namespace sim::lattice {
namespace {

constexpr double target_speed = 0.05;
// Where the regularized collision's walls sit exactly half-way between cells.
constexpr double ideal_tau = 0.875;
constexpr double largest_density_difference = 0.01;

// From the initial state, and from holding the fluid against a body force.
double imposed_pressure(const Grid& grid, const Scales& scales, double density) {
  double head = 0;
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    if (!grid.box.periodic.at(axis)) head += density * scales.acceleration.at(axis) * grid.box.size.at(axis);
  }
  return std::max(scales.pressure, head);
}

// In lattice units. With no speed given, it is that of a channel flow as wide as the narrowest gap.
double typical_speed(const Regime& regime) {
  if (regime.scales.speed > 0) return regime.scales.speed / regime.units.velocity();
  double drive = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (regime.grid.box.periodic.at(axis)) drive = std::max(drive, regime.scales.acceleration.at(axis));
  }
  const double width = regime.narrowest_gap * regime.grid.spacing;
  return drive * width * width / (8 * regime.scales.viscosity.least) / regime.units.velocity();
}

}  // namespace

sets::StepLimit largest_step(const scenario::Stages& stages) {
  const scenario::Stage& first = stages.front();
  const scenario::Setting max_speed = first["lattice"]["max_speed"];
  if (!max_speed.is_given())
    max_speed.fail("is missing. Give the highest speed that you expect, and sim picks the time step; or give time.dt.");
  const Grid grid = read_grid(first);
  sets::StepLimit limit{target_speed * grid.spacing / max_speed.positive(first.constants()),
                        fmt::format("lattice speed <= {}", target_speed)};

  // The length of the run is not known yet, so formulas that vary in time are sampled over ten crossings of the box.
  const auto horizon = static_cast<Int64>(10 * std::max({grid.size[0], grid.size[1], grid.size[2]}) / target_speed);
  Scales scales;
  for (const scenario::Stage& stage : stages) scales.include(read_physics(stage, grid, limit.dt, horizon).scales);

  const Units unit_step{grid.spacing, 1, first["lattice"]["density"].positive(first.constants())};
  const double viscous = (ideal_tau - 0.5) / (unit_step.tau(scales.viscosity.most) - 0.5);
  const double acoustic =
      std::sqrt(largest_density_difference * unit_step.pressure() / imposed_pressure(grid, scales, unit_step.density));
  if (viscous < limit.dt) limit = {viscous, fmt::format("tau <= {}", ideal_tau)};
  if (acoustic < limit.dt)
    limit = {acoustic, fmt::format("density differences <= {}%", 100 * largest_density_difference)};
  return limit;
}

Choice<Collision> choose_collision(const Regime& regime) {
  constexpr double tolerated_error = 0.01;
  // Above this, TRT is the less stable, and the error of the walls is not the one that matters.
  constexpr double highest_cell_reynolds = 10;
  const auto wall_error = [&](double viscosity) {
    const double offset = std::abs(1 - (regime.units.tau(viscosity) - 0.5) / (ideal_tau - 0.5));
    return 6 * offset / (regime.narrowest_gap * regime.narrowest_gap);
  };
  const Range& viscosity = regime.scales.viscosity;
  const double error = std::max(wall_error(viscosity.least), wall_error(viscosity.most));
  const double cell_reynolds = typical_speed(regime) * regime.units.viscosity() / viscosity.least;
  if (regime.narrowest_gap == widest_gap_measured || error <= tolerated_error)
    return {Collision::regularized, "no gap is too narrow for it"};
  if (cell_reynolds > highest_cell_reynolds)
    return {Collision::regularized, fmt::format("stable at a cell Reynolds number of {:.3g}", cell_reynolds)};
  return {Collision::trt,
          fmt::format("regularized could be {:.2g}% off in a gap of {} cells", 100 * error, regime.narrowest_gap)};
}

Choice<bool> needs_double(const Regime& regime) {
  constexpr double tolerated_error = 0.002;
  const Grid& grid = regime.grid;

  // The slowest mode decays at this rate in each step. Where its change is below rounding, single precision stalls.
  double wave_number_squared = 0;
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    if (!grid.box.periodic.at(axis)) wave_number_squared += std::pow(std::numbers::pi / grid.size[axis], 2);
  }
  if (wave_number_squared == 0)
    wave_number_squared = std::pow(std::numbers::pi / std::max({grid.size[0], grid.size[1], grid.size[2]}), 2);
  const double decay_rate = regime.scales.viscosity.least / regime.units.viscosity() * wave_number_squared;
  constexpr double change_lost_in_a_step = 4e-8;
  const double stall = change_lost_in_a_step * std::min(1 / decay_rate, static_cast<double>(regime.steps));
  if (stall > tolerated_error)
    return {true, fmt::format("single could stall {:.2g}% short of a steady state", 100 * stall)};

  const double density_offset = imposed_pressure(grid, regime.scales, regime.units.density) / regime.units.pressure();
  constexpr double speed_lost_per_offset = 7e-6;
  if (speed_lost_per_offset * density_offset > tolerated_error * typical_speed(regime)) {
    return {true, "single would lose so slow a flow beside the pressure differences"};
  }
  return {false, "its rounding is well below the method's error"};
}

}  // namespace sim::lattice
