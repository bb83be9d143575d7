#include "lattice/pace.hpp"

#include <fmt/core.h>

#include <cmath>

#include "formula/pulses.hpp"
#include "formula/rewrite.hpp"
#include "lattice/options.hpp"
#include "lattice/sampling.hpp"

namespace sim::lattice {
namespace {

using scenario::Setting;

constexpr double steps_in_a_period = 20;
// A jump is met up to half a step early or late, so this keeps what a pulse delivers within 1%.
constexpr double steps_for_a_jump = 50;
// The far end of the box then follows the near end to within 1%, as it would in an incompressible fluid.
constexpr double crossings_in_a_period = 45;
constexpr double most_shortening = 1e4;

class Pace {
 public:
  Pace(const scenario::Stage& first, double duration) : grid_(read_grid(first)), dt_(first.dt()), duration_(duration) {}

  [[nodiscard]] const sets::StepLimit& limit() const { return limit_; }

  void follow(const scenario::Stage& stage) {
    const Physics physics = read_physics(stage, grid_, dt_, std::llround(duration_ / dt_));
    const Setting lattice = stage["lattice"];
    const Sampler everywhere(grid_, 0);
    for (int face = 0; face < 2 * grid_.dimensions(); ++face) {
      const Boundary& boundary = physics.faces.at(face);
      const Setting owner = lattice["faces"][face_names.at(face)];
      follow(boundary, physics, everywhere.on_face(face), owner);
      if (!physics.flows) continue;
      follow_with_sound(boundary.velocity.at(face / 2) + boundary.pressure, everywhere.on_face(face),
                        grid_.box.size.at(face / 2), owner);
    }
    follow(physics.fluids.front(), everywhere, lattice);
    const std::vector<Setting> masks = lattice["masks"].items();
    for (std::size_t i = 0; i < masks.size(); ++i) follow(physics.masks[i], physics, everywhere, masks[i]);
    const std::vector<Setting> scalars = lattice["scalars"].items();
    for (std::size_t i = 0; i < scalars.size(); ++i) {
      follow(physics.scalars[i].source, everywhere, scalars[i]["source"]);
      follow(physics.scalars[i].diffusivity, everywhere, scalars[i]["diffusivity"]);
    }
    if (physics.surface_tension) follow(*physics.surface_tension, everywhere, lattice["two_phase"]);
  }

 private:
  void follow(const Mask& mask, const Physics& physics, const Sampler& places, const Setting& owner) {
    if (mask.fluid) return follow(physics.fluids[*mask.fluid], places, owner);
    follow(mask.boundary, physics, places, owner);
    if (mask.boundary.kind == Boundary::Kind::wall || !physics.flows) return;
    for (const Expression& part : mask.boundary.velocity)
      follow_with_sound(part + mask.boundary.pressure, places, std::ranges::max(grid_.box.size), owner);
  }

  void follow(const Fluid& fluid, const Sampler& places, const Setting& owner) {
    for (const Expression& part : fluid.acceleration) follow(part, places, owner["acceleration"]);
    for (const Expression& part : {fluid.viscosity, fluid.smagorinsky, fluid.drag}) follow(part, places, owner);
  }

  void follow(const Boundary& boundary, const Physics& physics, const Sampler& places, const Setting& owner) {
    for (const Expression& part : boundary.velocity) follow(part, places, owner);
    for (std::size_t i = 0; i < boundary.values.size(); ++i) {
      if (const auto& value = boundary.values[i]) follow(*value - physics.scalars[i].offset, places, owner);
    }
  }

  void follow(const Expression& value, const Sampler& places, const Setting& owner) {
    if (!value->varies_in_time) return;
    // Samples may miss the few cells where it acts, so its parts in space are also taken as all true and all false.
    std::vector<Expression> histories = sampled_histories(value, places, 6);
    if (value->varies_by_element) {
      for (const double all : {0, 1}) histories.push_back(history(value, [=](const Expression&) { return all; }));
    }
    for (const Expression& one : histories) {
      const formula::Pulses pulses = formula::find_pulses(one, telling_times(one));
      keep(pulses.briefest / steps_in_a_period, owner, fmt::format("takes {} steps", steps_in_a_period));
      keep(pulses.briefest_for_a_jump / steps_for_a_jump, owner,
           fmt::format("takes {} steps for each jump", steps_for_a_jump));
    }
  }

  // What pushes fluid into the box is felt `length` away only as sound brings it. Eddies that add up to nothing are
  // not.
  void follow_with_sound(const Expression& push, const Sampler& places, double length, const Setting& owner) {
    if (!push->varies_in_time) return;
    const std::vector<Expression> histories = sampled_histories(push, places, 64);
    const std::vector<double> times = telling_times(histories.back());
    Expression mean = 0;
    double strongest = 0;
    for (const Expression& one : histories) mean = mean + one / static_cast<double>(histories.size());
    for (const double& time : times)
      strongest = std::fmax(strongest, std::abs(histories.back().evaluate({.variables = {&time, 1}})));
    // So few places give the mean only roughly.
    const double scale = histories.size() > 1 ? 10 * strongest : strongest;
    const double crossing_steps = std::numbers::sqrt3 * length / grid_.spacing;
    keep(formula::find_pulses(mean, times, scale).briefest / (crossings_in_a_period * crossing_steps), owner,
         fmt::format("lets sound cross the box {} times", crossings_in_a_period));
  }

  void keep(double dt, const Setting& owner, const std::string& aim) {
    if (dt * most_shortening < dt_) {
      owner.fail(fmt::format(
          "has a pulse or a period so brief that it needs a time step of {:.2g}, where all else allows {:.3g}. Make "
          "it longer, put what happens at once in 'initial', or give time.dt.",
          dt, dt_));
    }
    if (dt < limit_.dt) limit_ = {dt, fmt::format("a pulse or period of {} {}", owner.path(), aim)};
  }

  [[nodiscard]] std::vector<double> telling_times(const Expression& history) const {
    return formula::telling_times(history, duration_, dt_ / most_shortening);
  }

  [[nodiscard]] std::vector<Expression> sampled_histories(const Expression& value, const Sampler& places,
                                                          int count) const {
    std::vector<Expression> histories;
    std::vector<double> variables;
    for (int sample = 1; sample <= (value->varies_by_element ? count : 1); ++sample) {
      places.draw(sample, variables);
      variables.resize(slot::first_scalar + most_scalars, 1);
      histories.push_back(history(value, [&](const Expression& part) { return part.evaluate({0, variables}); }));
    }
    return histories;
  }

  // As a formula of time alone, with `fixed` giving the parts that have no time in them. What counts steps keeps its
  // shape whatever their length, so it stands still.
  [[nodiscard]] Expression history(const Expression& value,
                                   const std::function<double(const Expression&)>& fixed) const {
    const Expression time = Expression::variable("t", 0);
    return formula::substitute(value, [&](const Expression& part) -> std::optional<Expression> {
      if (is_clock(part)) return time;
      if (part->kind == Expression::Kind::uniform) return 1;
      if (part->varies_by_element && !part->varies_in_time) return Expression(fixed(part), part->type);
      return std::nullopt;
    });
  }

  // `t` and `stage_time` are each a count of steps times dt.
  [[nodiscard]] bool is_clock(const Expression& part) const {
    if (part->kind != Expression::Kind::call || part->function->name != "*" || part->varies_by_element) return false;
    const Expression& steps = part->arguments[0];
    const auto gain = [&](double step) { return steps.evaluate({.step = step}) - steps.evaluate({.step = 0}); };
    return part->arguments[1].same_as(dt_) && steps.node() != Expression::step().node() && gain(1 << 30) == 1 << 30;
  }

  Grid grid_;
  double dt_;
  double duration_;
  sets::StepLimit limit_{std::numeric_limits<double>::infinity(), ""};
};

}  // namespace

sets::StepLimit resolving_step(const scenario::Stages& stages, double duration) {
  Pace pace(stages.front(), duration);
  for (const scenario::Stage& stage : stages) {
    if (duration > 0) pace.follow(stage);
  }
  return pace.limit();
}

}  // namespace sim::lattice
