#include "ensemble/model.hpp"

#include <fmt/core.h>

#include <cmath>

namespace sim::ensemble {
namespace {

using scenario::Setting;

Constants read_constants(const scenario::Stage& stage, const Roster& roster) {
  Constants constants{.g = roster.g};
  if (const Setting relativity = stage["ensemble"]["forces"]["relativity"]; relativity.is_given()) {
    const bool has_default = !relativity["c"].is_given() && speed_of_light(stage) > 0;
    const double c = has_default ? speed_of_light(stage) : relativity["c"].positive(stage.constants());
    constants.inverse_c_squared = 1 / (c * c);
  }
  if (const Setting j2 = stage["ensemble"]["forces"]["j2"]; j2.is_given()) {
    constants.j2 = j2["coefficient"].number(stage.constants());
    if (!j2["radius"].is_given() && !roster.population.star_has_radius)
      j2.fail("needs 'radius', or a star that has one");
    if (j2["radius"].is_given()) constants.j2_radius = j2["radius"].positive(stage.constants());
  }
  return constants;
}

double read_tolerance(const scenario::Stage& stage, const MethodKind& method) {
  const Setting given = stage["ensemble"]["integrator"]["tolerance"];
  if (!given.is_given()) return method.tolerance;
  if (!method.is_adaptive()) given.fail(fmt::format("means nothing to {}, which takes steps of time.dt", method.name));
  const double tolerance = given.number(stage.constants());
  constexpr double finest = 1e-16;
  constexpr double coarsest = 1e-2;
  if (tolerance < finest || tolerance > coarsest)
    given.fail(fmt::format("must be from {} to {}, but it is {}", finest, coarsest, tolerance));
  return tolerance;
}

// All that `continues` compares by value.
auto numbers_of(const Rules& rules) {
  const Monitors& monitors = rules.monitors;
  return bytes_of(rules.constants, rules.dt, rules.tolerance, monitors.ejection_distance, monitors.max_distance,
                  monitors.min_distance, monitors.hill_radii, monitors.actions, rules.energy_limit, rules.step_budget);
}

}  // namespace

Model::Model(const sets::EngineContext& context, std::size_t stage, const Roster& roster, double duration)
    : method_(method_of(context.stages[stage])),
      watch_(context.stages[stage], roster, duration),
      launch_(context, stage, deal::held(roster.population.count, 0), roster.layout.bodies, roster.has_megno()) {
  const scenario::Stage& settings = context.stages[stage];
  const Setting limits = settings["ensemble"]["limits"];
  constexpr double usual_budget = 1e9;
  constexpr Int64 largest_budget = Int64{1} << 52;
  rules_ = {.constants = read_constants(settings, roster),
            .monitors = watch_.monitors,
            .dt = settings.dt(),
            .dt_to_four_thirds = std::pow(settings.dt(), 4.0 / 3),
            .tolerance = read_tolerance(settings, method_),
            .duration = duration,
            .energy_limit = method_.energy_limit,
            .step_budget = method_.is_adaptive() ? usual_budget : never};
  if (limits["energy_error"].is_given()) rules_.energy_limit = limits["energy_error"].positive(settings.constants());
  if (limits["steps"].is_given())
    rules_.step_budget = static_cast<double>(limits["steps"].integer(settings.constants(), 1, largest_budget));
  // Beyond this, a step could pass over an encounter, and the screen would not hold.
  constexpr double longest_step = 0.6;
  if (method_.is_adaptive()) rules_.step_factor = std::min(method_.step_factor(rules_.tolerance), longest_step);
  if (method_.collocation != nullptr) rules_.collocation = method_.collocation();
  write_members(roster.layout);
}

Program Model::program() const {
  return {.name = "ensemble",
          .headers = {launch_.header(), fmt::format("ensemble/kernels/{}.hpp", method_.header)},
          .code = fmt::format("{}struct Model {{\n{}{}}};\n", agenda_.types(), agenda_.members(), members_),
          .entries = {launch_.entry()}};
}

bool Model::continues(const Model& other) const {
  return members_ == other.members_ && numbers_ == other.numbers_ && numbers_of(rules_) == numbers_of(other.rules_) &&
         watch_.sample_times == other.watch_.sample_times;
}

std::string Model::describe_method() const {
  std::string text(method_.name);
  if (method_.is_adaptive()) text += fmt::format(", tolerance {:g}", rules_.tolerance);
  if (rules_.constants.inverse_c_squared != 0) text += ", with relativity";
  if (rules_.constants.j2 != 0) text += ", with J2";
  return text;
}

void Model::write_members(const Layout& layout) {
  // Apart from the bodies', there are the barycentre's two vectors and one that is common to all.
  work_fields_ = 3 * (method_.vectors * layout.bodies + 3) * (layout.tangents > 0 ? 2 : 1);
  formula::Emitter emitter;
  const std::string formulas = emitter.function("formulas", {watch_.formulas});
  emitter.append_numbers<double>(numbers_, 0);
  members_ = fmt::format(
      "  template <class Gravity>\n"
      "  using Method = ensemble::{}<Gravity>;\n"
      "  static constexpr int bodies = {}, members = {}, work_fields = {}, number_count = {};\n"
      "  static constexpr bool is_adaptive = {}, is_keplerian = {}, has_megno = {};\n"
      "  static constexpr bool is_relativistic = {}, is_oblate = {};\n"
      "  static constexpr bool has_formulas = {}, watches_crossings = {}, watches_transits = {};\n"
      "{}",
      method_.type, layout.bodies, layout.bodies - (method_.is_keplerian ? 1 : 0), work_fields_, emitter.count(),
      method_.is_adaptive(), method_.is_keplerian, layout.tangents > 0, rules_.constants.inverse_c_squared != 0,
      rules_.constants.j2 != 0, watch_.has_formulas, watch_.monitors.has(cause::crossing),
      watch_.monitors.has(cause::transit), formulas);
}

}  // namespace sim::ensemble
