#include "lattice/choices.hpp"

#include <fmt/core.h>

#include <cmath>

namespace sim::lattice {
namespace {

constexpr double target_speed = 0.05;
constexpr double target_thermal_speed = 0.01;
// Where the regularized collision's walls sit exactly half-way between cells.
constexpr double ideal_tau = 0.875;
constexpr double largest_density_difference = 0.01;
// Flow through the box is incompressible, so this only bounds how slowly its pressure settles.
constexpr double largest_friction = 0.05;
// Likewise. At worst it is spread either way from the mean, and stays clear of what counts as divergence.
constexpr double largest_porous_head = 0.5;
constexpr double largest_reaction = 0.02;
constexpr double largest_feedback = 0.1;

// From the initial state, and from holding the fluid against a body force.
double imposed_pressure(const Grid& grid, const Scales& scales, double density) {
  return std::max(scales.pressure, density * scales.head(grid, false));
}

// In cells: that of the slit with as much wall for each cell of fluid, or of the box if that is less.
double typical_width(const Regime& regime) {
  double width = std::max({regime.grid.size[0], regime.grid.size[1], regime.grid.size[2]});
  for (int axis = 0; axis < regime.grid.dimensions(); ++axis) {
    if (!regime.grid.box.periodic.at(axis)) width = std::min<double>(width, regime.grid.size[axis]);
  }
  return std::min(width, 2 * regime.passages.fluid_cells / regime.passages.wetted_faces);
}

// In lattice units. Where forces and pressures drive the flow, it is no faster than they would drive it in a channel.
double typical_speed(const Regime& regime) {
  const Scales& scales = regime.scales;
  const std::array<double, 3>& box = regime.grid.box.size;
  double drive = scales.outlet_pressure / (regime.units.density * *std::ranges::max_element(box));
  for (int axis = 0; axis < 3; ++axis) {
    if (regime.grid.box.periodic.at(axis)) drive = std::max(drive, scales.acceleration.at(axis));
  }
  const double width = typical_width(regime) * regime.grid.spacing;
  const double driven = drive * width * width / (8 * scales.viscosity.least);
  if (scales.speed == 0) return driven / regime.units.velocity();
  return (regime.is_driven_by_velocity || drive == 0 ? scales.speed : std::min(scales.speed, driven)) /
         regime.units.velocity();
}

}  // namespace

sets::StepLimit largest_step(const scenario::Stages& stages) {
  const scenario::Stage& first = stages.front();
  const scenario::Setting max_speed = first["lattice"]["max_speed"];
  const bool flows = first["lattice"]["flow"].flag();
  const auto ask_for_speed = [&] {
    max_speed.fail("is missing. Give the highest speed that you expect, and sim picks the time step; or give time.dt.");
  };
  const scenario::Setting steps = first["time"]["steps"];
  const bool takes_steps = !steps.is_given() || steps.text() != "0";
  if (!max_speed.is_given() && ((flows && takes_steps) || first["lattice"]["initial"]["from"].is_given()))
    ask_for_speed();
  const Grid grid = read_grid(first);
  double speed = max_speed.is_given() ? max_speed.positive(first.constants()) : 0;

  // The length of the run is not known yet, so formulas that vary in time are sampled over ten crossings of the box.
  const auto horizon = static_cast<Int64>(10 * std::max({grid.size[0], grid.size[1], grid.size[2]}) / target_speed);
  Scales scales;
  for (const scenario::Stage& stage : stages)
    scales.include(
        read_physics(stage, grid, speed > 0 ? target_speed * grid.spacing / speed : 1, speed > 0 ? horizon : 0).scales);
  if (speed == 0) speed = scales.speed;

  sets::StepLimit limit{target_speed * grid.spacing / speed, fmt::format("lattice speed <= {}", target_speed)};
  const auto keep = [&](double dt, const std::string& reason) {
    if (dt < limit.dt) limit = {dt, reason};
  };
  const Units unit_step{grid.spacing, 1, first["lattice"]["density"].positive(first.constants())};
  const auto diffusive = [&](const Range& range) {
    return (ideal_tau - 0.5) / (unit_step.tau(range.magnitude()) - 0.5);
  };
  const auto acoustic = [&](double pressure, double difference) {
    return std::sqrt(difference * unit_step.pressure() / pressure);
  };
  keep(diffusive(scales.viscosity), fmt::format("tau <= {}", ideal_tau));
  keep(diffusive(scales.diffusivity), fmt::format("a scalar's tau <= {}", 0.5 + (ideal_tau - 0.5) * 4 / 3));
  keep(largest_reaction / scales.reaction_rate,
       fmt::format("a source changes its scalar by <= {}% a step", 100 * largest_reaction));
  keep(largest_feedback / scales.feedback_rate,
       fmt::format("a source or a drag relaxes by <= {}% a step", 100 * largest_feedback));
  if (flows) {
    keep(target_thermal_speed * grid.spacing / scales.thermal_speed,
         fmt::format("a cell's thermal speed <= {}", target_thermal_speed));
    keep(acoustic(imposed_pressure(grid, scales, unit_step.density), largest_density_difference),
         fmt::format("density differences <= {}%", 100 * largest_density_difference));
    keep(acoustic(scales.friction * unit_step.density, largest_friction),
         fmt::format("the pressure that friction takes <= {}% of the bulk modulus", 100 * largest_friction));
    keep(acoustic(scales.porous_head * unit_step.density, largest_porous_head),
         fmt::format("the pressure that porous masks take <= {}% of the bulk modulus", 100 * largest_porous_head));
  }
  if (!std::isfinite(limit.dt)) ask_for_speed();
  return limit;
}

bool is_squeezed(const Grid& grid, const Units& units, const Scales& scales) {
  // Either way from the mean.
  return units.density * scales.head(grid, true) > 2 * largest_density_difference * units.pressure();
}

Choice<Collision> choose_collision(const Regime& regime) {
  constexpr double tolerated_error = 0.01;
  // Above this, TRT is the less stable, and the error of the walls is not the one that matters.
  constexpr double highest_cell_reynolds = 10;
  // Even at the ideal tau, the two differ around corners.
  const double least_offset = regime.passages.wetted_faces > 0 ? 0.2 : 0;
  const Range& viscosity = regime.scales.viscosity;
  const auto offset = [&](double nu) { return std::abs(1 - (regime.units.tau(nu) - 0.5) / (ideal_tau - 0.5)); };
  const int gap = std::min(regime.passages.narrowest_gap, regime.passages.thinnest_solid);
  const double error = 6 * std::max({least_offset, offset(viscosity.least), offset(viscosity.most)}) / (gap * gap);
  const double cell_reynolds = typical_speed(regime) * regime.units.viscosity() / viscosity.least;
  if (!regime.depends_on_shear && (gap == widest_gap_measured || error <= tolerated_error))
    return {Collision::regularized, "no gap is too narrow for it"};
  if (cell_reynolds > highest_cell_reynolds)
    return {Collision::regularized, fmt::format("stable at a cell Reynolds number of {:.3g}", cell_reynolds)};
  if (regime.depends_on_shear) return {Collision::trt, "right at whatever viscosity the shear rate gives"};
  const std::string reason = fmt::format("regularized could be {:.2g}% off {} of {} cells", std::min(100 * error, 99.0),
                                         gap == regime.passages.narrowest_gap ? "in a gap" : "around a solid", gap);
  if (regime.scales.flushing_rate > 0) {
    // TRT leaves an inlet's sound ringing unless the fluid is thick, and bends the flow beside it by about this much.
    const double inlet_error = 3 * cell_reynolds / std::pow(typical_width(regime), 2);
    constexpr int wide_gap = 16;
    constexpr double ringing_tau = 0.8;
    const bool is_wide = regime.passages.narrowest_gap >= wide_gap;
    if (is_wide && gap < regime.passages.narrowest_gap && cell_reynolds <= 2 &&
        regime.units.tau(viscosity.most) < ringing_tau)
      return {Collision::mrt, reason + ", and trt would not damp the inlet's sound"};
    if (cell_reynolds > 1 && (is_wide || 2 * inlet_error > error))
      return {Collision::regularized, "truer than trt beside an inlet"};
  }
  return {Collision::trt, reason};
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
  // The widest pores are the slowest, and are taken to be three times as wide as is typical.
  const double in_pores = std::pow(std::numbers::pi / (3 * typical_width(regime)), 2);
  // A source may change the level of its scalar at any pace.
  const double of_scalars = regime.has_sources ? 0 : regime.scales.diffusivity.least * wave_number_squared;
  const double decay_rate =
      std::min(regime.scales.viscosity.least * std::max(wave_number_squared, in_pores), of_scalars) /
          regime.units.viscosity() +
      regime.scales.flushing_rate * regime.units.time;
  constexpr double change_lost_in_a_step = 4e-8;
  const double stall = change_lost_in_a_step * std::min(1 / decay_rate, static_cast<double>(regime.steps));
  if (stall > tolerated_error)
    return {true, fmt::format("single could stall {:.2g}% short of a steady state", 100 * stall)};

  const double density = regime.units.density;
  const double lost = density * std::max(regime.scales.friction, regime.scales.porous_head);
  const double density_offset =
      std::max(imposed_pressure(grid, regime.scales, density), lost) / regime.units.pressure();
  constexpr double speed_lost_per_offset = 7e-6;
  if (speed_lost_per_offset * density_offset > tolerated_error * typical_speed(regime)) {
    return {true, "single would lose so slow a flow beside the pressure differences"};
  }
  return {false, "its rounding is well below the method's error"};
}

}  // namespace sim::lattice
