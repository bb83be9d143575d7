#include "scenario/stage.hpp"

#include <fmt/core.h>

#include <limits>
#include <numbers>
#include <ranges>

#include "core/text.hpp"

namespace sim::scenario {

using formula::Expression;

Stage::Stage(Node tree, const Option& schema) : tree_(std::move(tree)), schema_(schema) {
  constants_.define("pi", "the constant", std::numbers::pi);
  constants_.define("deg", "one degree in radians", std::numbers::pi / 180);
  constants_.explain(
      "dt", "is not known yet, because the time step is derived from this value. Define dt under 'parameters'.");
  for (const char* name : {"t", "step", "stage_time", "x", "y", "z"})
    constants_.explain(name, "cannot be used here: this value is fixed");
  for (const Setting& parameter : (*this)["parameters"].items()) {
    if (!formula::is_name(parameter.name())) {
      throw InputError(parameter.node().key_position,
                       fmt::format("a formula could not refer to '{}'; name a parameter with letters, digits and '_'",
                                   parameter.name()));
    }
    constants_.define(parameter.name(),
                      {"a parameter", [this, parameter](const Position&) { return parameter_value(parameter); }});
  }
  seed_ = static_cast<double>((*this)["seed"].integer(constants_, 0, std::numeric_limits<std::uint32_t>::max()));
  constants_.set_draws(formula::DrawKey{.seed = seed_});
}

formula::Scope Stage::timed_scope(double dt, double offset) const {
  const Expression steps = Expression::step() + offset;
  const Expression first_step =
      Expression::uniform([this](const formula::Context&) { return static_cast<double>(first_step_); });
  Expression time = steps * dt;
  if (origin_) {
    const auto of_origin = [this](auto Origin::* part) {
      return Expression::uniform([this, part](const formula::Context&) { return static_cast<double>(*origin_.*part); });
    };
    // Formulas are tried at step 0 before the run.
    time = of_origin(&Origin::time) + Expression::call("max", {steps - of_origin(&Origin::step), 0}) * dt;
  }
  formula::Scope scope(&constants_);
  scope.define("step", "the step number", Expression::step());
  scope.define("t", "the time", time);
  scope.define("stage_time", "the time since the stage began", (steps - first_step) * dt);
  scope.set_draws(formula::DrawKey{.seed = seed_, .step = Expression::step()});
  return scope;
}

double Stage::time(std::int64_t step) const {
  const Origin from = origin_.value_or(Origin{});
  return from.time + static_cast<double>(step - from.step) * dt_;
}

double time_at(const Stages& stages, std::int64_t step) {
  for (const Stage& stage : stages | std::views::reverse) {
    if (stage.origin().value_or(Stage::Origin{}).step < step) return stage.time(step);
  }
  return 0;
}

void Stage::set_dt(double dt) {
  dt_ = dt;
  constants_.define("dt", "the time step", dt);
  for (const Setting& parameter : (*this)["parameters"].items()) parameter_value(parameter);
}

double Stage::parameter_value(const Setting& parameter) {
  const std::string& name = parameter.name();
  if (const auto known = values_.find(name); known != values_.end()) return known->second;
  const bool is_circular = std::ranges::contains(being_evaluated_, name);
  being_evaluated_.push_back(name);
  if (is_circular) parameter.fail("depends on itself: " + join(being_evaluated_, " -> "));
  if (being_evaluated_.size() > formula::deepest_nesting) {
    parameter.fail(fmt::format("ends a chain of more than {} parameters; define each before the ones that use it",
                               formula::deepest_nesting));
  }
  const double value = parameter.number(constants_);
  being_evaluated_.pop_back();
  return values_[name] = value;
}

}  // namespace sim::scenario
