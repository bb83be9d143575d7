#include "lattice/watch.hpp"

#include <fmt/core.h>

#include "core/log.hpp"

namespace sim::lattice {

Watch::Watch(const Plan& plan, const sets::EngineContext& context)
    : plan_(plan), was_given_step_(context.stages.front()["time"]["dt"].is_given()) {
  if (const double speed = plan.scales().speed; is_too_fast(speed)) {
    log::warning(fmt::format("speed {:.3g} is Mach {:.2f} on the lattice; a flow above {} fails the run. {}", speed,
                             units().mach(speed), highest_sound_mach, smaller_step()));
  }
  constexpr double doubtful_feedback = 0.3;
  if (const double rate = plan.scales().feedback_rate; rate * units().time > doubtful_feedback) {
    log::warning(fmt::format("a source or a drag acts within a time of {:.3g}, which steps of {:.3g} cannot follow. {}",
                             1 / rate, units().time, smaller_step()));
  }
}

void Watch::reject_fault(const Report& report) const {
  if (!report.fault) return;
  const auto [step, cell] = *report.fault;
  throw RunError(fmt::format("the flow diverged at step {} (t = {:.6g}), first at {}. {}", step,
                             static_cast<double>(step) * units().time, describe(cell), likely_cure(step)));
}

void Watch::check_speed(double top_speed, const State& state, Stepper& stepper) const {
  const double speed = top_speed * units().velocity();
  if (!is_too_fast(speed)) return;
  throw RunError(
      fmt::format("by step {} the flow has reached speed {:.3g} at {}. That is Mach {:.2f} on the lattice, and no "
                  "longer incompressible. {}{}",
                  state.step, speed, describe(stepper.find_fastest(state)), units().mach(speed),
                  was_given_step_ ? smaller_step() : "Raise lattice.max_speed to that speed or more.",
                  is_barely_viscous() ? " If that speed cannot be real, the flow has diverged. " + finer_grid() : ""));
}

void Watch::check_smoothness(double top_speed, const State& state, Stepper& stepper) {
  constexpr double least_zigzag = 0.04;  // of the top speed
  constexpr double tolerated_share = 0.01;
  // Below this, rounding is all that there is to see.
  constexpr double least_speed = 1e-6;
  // A sudden start sends out a front with a ragged wake, which has faded by then.
  constexpr Int64 settling_steps = 400;
  // Point forces and thermal noise are rough by nature.
  if (plan_.method().has_guest || plan_.scales().thermal_speed > 0) return;
  if (!plan_.method().flows || (first_roughness_ && state.step < stage_start_ + settling_steps)) return;
  const double speed = std::max({top_speed, plan_.scales().speed / units().velocity(), least_speed});
  const GaugeReading zigzags = stepper.count_zigzags(
      state, std::clamp<Int64>(plan_.method().grid.cells() / 8, 1024, 4096), least_zigzag * speed);
  const double share = static_cast<double>(zigzags.total) / static_cast<double>(std::max<UInt64>(zigzags.cells, 1));
  // Noise in the initial state is the user's own.
  if (!first_roughness_) first_roughness_ = share;
  constexpr UInt64 fewest_found = 5;
  if (share <= tolerated_share + 3 * *first_roughness_ || zigzags.total < fewest_found) return;
  throw RunError(
      fmt::format("by step {} the flow has grown a checkerboard: the velocity zigzags from cell to cell in {:.2g}% of "
                  "the fluid. {}",
                  state.step, 100 * share, finer_grid()));
}

std::string Watch::describe(const Cell& cell) const {
  const Grid& grid = plan_.method().grid;
  std::string place;
  std::string index;
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    place += fmt::format("{}{} = {:.6g}", axis == 0 ? "" : ", ", scenario::axis_names.at(axis),
                         grid.centre(axis, cell[axis]));
    index += fmt::format("{}{}", axis == 0 ? "" : ", ", cell[axis]);
  }
  return fmt::format("{} (cell {})", place, index);
}

bool Watch::is_barely_viscous() const {
  constexpr double barely_viscous_tau = 0.52;
  return units().tau(plan_.scales().viscosity.least) <= barely_viscous_tau;
}

bool Watch::is_too_fast(double speed) const {
  // Among many cells, noise alone takes one to several times the thermal speed.
  constexpr double rarest_kick = 4;
  return units().mach(speed - rarest_kick * plan_.scales().thermal_speed) > highest_sound_mach;
}

std::string Watch::smaller_step() const {
  return was_given_step_ ? "Use a smaller time.dt, or replace it with lattice.max_speed."
                         : "Raise lattice.max_speed, which shortens the time step.";
}

std::string Watch::finer_grid() const {
  return fmt::format(
      "The grid is probably too coarse for this Reynolds number (tau is {:.6g}). Use a smaller lattice.spacing, a "
      "higher "
      "viscosity or 'smagorinsky: 0.12'{}.",
      units().tau(plan_.scales().viscosity.least),
      plan_.method().stores_moments ? "" : ", or 'collision: regularized', which is more stable");
}

std::string Watch::likely_cure(Int64 step) const {
  constexpr double steep_cell_peclet = 50;
  if (step == 0) return "The initial state is too large there, or is not a number. " + smaller_step();
  if (!plan_.method().flows) return "A scalar grew without bound; check its source. " + smaller_step();
  if (is_too_fast(plan_.scales().speed)) return "The flow is too fast for the time step. " + smaller_step();
  if (plan_.scales().speed * units().length > steep_cell_peclet * plan_.scales().diffusivity.least &&
      !is_barely_viscous())
    return "A scalar may be too sharp for the grid. Use a smaller lattice.spacing or a higher diffusivity.";
  if (plan_.scales().flushing_rate > 0 && plan_.models().front().has_solid_masks() && !is_barely_viscous())
    return "If the inlet feeds a pore with no way out, give it a pressure in place of a velocity. Otherwise the flow "
           "is too fast for the time step. " +
           smaller_step();
  if (!is_barely_viscous()) return "The flow is too fast for the time step. " + smaller_step();
  return finer_grid();
}

}  // namespace sim::lattice
