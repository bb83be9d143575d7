#include "ensemble/watch.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/text.hpp"
#include "ensemble/variables.hpp"

namespace sim::ensemble {
namespace {

using formula::Expression;
using scenario::Setting;

void refuse_foreign_keys(const Setting& settings, int monitor, const Roster& roster) {
  if (monitor >= cause::first_formula && !settings["when"].is_given()) {
    const std::vector<std::string> built_in(roster.cause_names.begin() + cause::first_monitor,
                                            roster.cause_names.begin() + cause::first_formula);
    settings.fail("is not a built-in monitor, so it needs 'when'. " + suggest(settings.name(), built_in));
  }
  const std::pair<const char*, int> owners[] = {
      {"distance", cause::ejection},          {"max", cause::distance},          {"min", cause::distance},
      {"hill_radii", cause::close_encounter}, {"times", cause::radial_velocity}, {"file", cause::radial_velocity}};
  for (const auto& [key, owner] : owners) {
    if (owner != monitor && settings[key].is_given())
      settings[key].fail(fmt::format("belongs to the monitor '{}'", roster.cause_names[owner]));
  }
  if (monitor < cause::first_formula && settings["when"].is_given())
    settings["when"].fail("cannot be given to a built-in monitor. Give the formula a name of its own.");
}

Action read_action(const Setting& action, int monitor) {
  if (!action.is_given()) return monitor == cause::radial_velocity ? Action::log : Action::stop;
  if (action.is("merge") && monitor != cause::collision) action.fail("can be 'merge' only for 'collision'");
  return action.is("merge") ? Action::merge : action.is("log") ? Action::log : Action::stop;
}

std::vector<double> read_times(const Setting& settings, const formula::Scope& scope, double duration) {
  const auto fault = [&](double time) {
    return time >= 0 && time <= duration ? "" : fmt::format("is {}, but the run is from 0 to {}", time, duration);
  };
  std::vector<double> times;
  if (settings["file"].is_given()) {
    const io::Table table(settings["file"].text());
    times = table.numbers("time");
    for (std::size_t row = 0; row < times.size(); ++row) {
      if (!fault(times[row]).empty()) table.fail(row, "the time " + fault(times[row]));
    }
  }
  for (const Setting& item : settings["times"].items()) {
    times.push_back(item.number(scope));
    if (!fault(times.back()).empty()) item.fail(fault(times.back()));
  }
  if (times.empty()) settings.fail("needs 'times', or a 'file' of them");
  std::ranges::sort(times);
  times.erase(std::ranges::unique(times).begin(), times.end());
  return times;
}

void read_distances(const Setting& settings, const formula::Scope& scope, Monitors& monitors) {
  if (!settings["max"].is_given() && !settings["min"].is_given()) settings.fail("needs 'max', 'min' or both");
  if (settings["max"].is_given()) monitors.max_distance = settings["max"].positive(scope);
  if (settings["min"].is_given()) monitors.min_distance = settings["min"].positive(scope);
  if (monitors.min_distance >= monitors.max_distance) settings["min"].fail("must be less than 'max'");
}

Expression read_condition(const Setting& when, const scenario::Stage& stage, const Roster& roster) {
  formula::Scope scope(&stage.constants());
  scope.set_draws(std::nullopt);
  for (const auto& [name, value] : roster.variables()) scope.define(name, "the system's own", value);
  scope.define("t", "the time", Roster::read(field::time));
  scope.explain("megno", "needs 'megno: true'");
  for (const char* name : {"step", "stage_time"}) scope.explain(name, "is not known to a monitor; use t");
  return when.condition(scope);
}

Array<signed char, 2> bodies_named(const Setting& when, const std::vector<std::string>& bodies) {
  Array<signed char, 2> named{-1, -1};
  for (const std::string& name : names_used(when.node())) {
    const auto body = std::ranges::find(bodies, name.substr(0, name.find('.'))) - bodies.begin();
    if (!name.contains('.') || body == std::ssize(bodies) || body == named[0] || named[1] >= 0) continue;
    named[named[0] < 0 ? 0 : 1] = static_cast<signed char>(body);
  }
  return named;
}

}  // namespace

Watch::Watch(const scenario::Stage& stage, const Roster& roster, double duration) {
  const formula::Scope& scope = stage.constants();
  monitors.max_distance = never;
  monitors.actions[cause::unresolved] = Action::stop;
  for (const Setting& settings : stage["ensemble"]["monitors"].items()) {
    const int monitor = roster.find_cause(settings.name());
    refuse_foreign_keys(settings, monitor, roster);
    if (monitors.has(monitor)) settings.fail("is given twice");
    monitors.actions[monitor] = read_action(settings["action"], monitor);
    if (monitor == cause::ejection) monitors.ejection_distance = settings["distance"].positive(scope);
    if (monitor == cause::distance) read_distances(settings, scope, monitors);
    if (monitor == cause::close_encounter) monitors.hill_radii = settings["hill_radii"].positive(scope);
    if (monitor == cause::radial_velocity) sample_times = read_times(settings, scope, duration);
    if (monitor == cause::collision && !roster.population.has_radii)
      settings.fail("could never fire, because no body has a radius. Give the bodies theirs.");
    if (monitor < cause::first_formula) continue;
    const double bit = std::ldexp(1, monitor - cause::first_formula);
    formulas = formulas + Expression::call("if", {read_condition(settings["when"], stage, roster), bit, 0});
    monitors.named[monitor] = bodies_named(settings["when"], roster.population.body_names);
    has_formulas = true;
  }
}

bool Watch::looks_within() const {
  for (int monitor = cause::first_monitor; monitor < cause::first_formula; ++monitor) {
    if (monitor != cause::crossing && monitors.has(monitor)) return true;
  }
  return false;
}

std::string Watch::describe(const Roster& roster) const {
  std::vector<std::string> all;
  for (const int monitor : roster.used_monitors) {
    constexpr std::array actions{"", "log", "stop", "merge"};
    const char* action = actions.at(static_cast<int>(monitors.actions[monitor]));
    if (monitors.has(monitor)) all.push_back(fmt::format("{} ({})", roster.cause_names[monitor], action));
  }
  return all.empty() ? "none" : join(all);
}

}  // namespace sim::ensemble
