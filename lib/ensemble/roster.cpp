#include "ensemble/roster.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "ensemble/variables.hpp"
#include "sets/kernel_settings.hpp"
#include "sets/user_fields.hpp"

namespace sim::ensemble {
namespace {

using formula::Expression;
using scenario::Setting;

struct Units {
  std::string_view name;
  double g;
  double c;
};

// The Gaussian gravitational constant, the IAU's astronomical unit of 2012, and CODATA 2018.
constexpr double gauss = 0.01720209895;
constexpr double light = 299'792'458;
constexpr double light_in_au_a_day = light * 86'400 / 149'597'870'700;
constexpr double year = 365.25;
constexpr Units known_units[] = {{"au_msun_day", gauss * gauss, light_in_au_a_day},
                                 {"au_msun_yr", gauss * gauss * year * year, light_in_au_a_day * year},
                                 {"si", 6.67430e-11, light}};

Units units_of(const scenario::Stage& stage) {
  const Setting ensemble = stage["ensemble"];
  if (!ensemble["units"].is_given()) return {"", ensemble["G"].positive(stage.constants()), 0};
  return *std::ranges::find(known_units, ensemble["units"].text(), &Units::name);
}

Population make_population(const sets::EngineContext& context, double g) {
  const Setting ensemble = context.stages.front()["ensemble"];
  if (!ensemble["file"].is_given()) {
    return draw_population(context.stages.front(), g, [&](double systems, int bodies) {
      context.reserve(systems * field_of(bodies, 0) * sizeof(double));
    });
  }
  for (const char* key : {"systems", "grid", "table", "parameters"}) {
    if (ensemble[key].is_given()) ensemble[key].fail("cannot be given with 'file', which holds the systems");
  }
  return read_population(ensemble["file"].text());
}

Expression member(const std::string& call) { return Expression::variable("element." + call); }

}  // namespace

Roster::Roster(const sets::EngineContext& context)
    : g(units_of(context.stages.front()).g),
      population(make_population(context, g)),
      cause_names{"done",         "disabled",   "not_finite", "step_collapse",  "step_budget",
                  "energy_limit", "unresolved", "ejection",   "distance",       "close_encounter",
                  "collision",    "crossing",   "transit",    "radial_velocity"} {
  for (const scenario::Stage& stage : context.stages) {
    if (units_of(stage).g != g) stage["ensemble"]["G"].fail("must be the same in every stage");
    for (const Setting& monitor : stage["ensemble"]["monitors"].items()) {
      const int known = find_cause(monitor.name());
      if (known >= cause::first_monitor) continue;
      sets::require_plain_name(monitor);
      if (known >= 0) monitor.fail("has the name of a status. Choose another.");
      if (cause_names.size() == cause::limit)
        monitor.fail(fmt::format("is one formula too many; the most is {}", cause::limit - cause::first_formula));
      cause_names.push_back(monitor.name());
    }
  }
  add_stopping_kernels(context.stages);
  layout = {.bodies = population.bodies(),
            .tangents = context.stages.front()["ensemble"]["megno"].flag() ? population.bodies() : 0,
            .monitors = static_cast<int>(cause_names.size()) - cause::first_monitor,
            .inputs = static_cast<int>(population.input_names.size())};
  for (const scenario::Stage& stage : context.stages) {
    for (const Setting& monitor : stage["ensemble"]["monitors"].items())
      used_monitors.insert(find_cause(monitor.name()));
  }
}

void Roster::add_stopping_kernels(const scenario::Stages& stages) {
  const auto monitors_end = std::ssize(cause_names);
  for (const scenario::Stage& stage : stages) {
    for (const sets::KernelSettings& kernel : sets::read_kernels(stage)) {
      if (!kernel.is_over("systems") ||
          !std::ranges::contains(formula::assigned_names(kernel.code), "stop()", &formula::Syntax::name))
        continue;
      const int known = find_cause(kernel.setting.name());
      if (known >= monitors_end) continue;
      if (known >= 0)
        kernel.setting.fail("has the name of a status or a monitor, and its stop() needs its own. Choose another.");
      if (cause_names.size() == cause::limit)
        kernel.setting.fail(fmt::format("is one too many: monitors' formulas and kernels that stop() may be {} in all",
                                        cause::limit - cause::first_formula));
      // As a variable, the name gives way to a parameter's.
      if (std::ranges::count(stage["parameters"].items(), kernel.setting.name(), &Setting::name) +
              std::ranges::count(population.input_names, kernel.setting.name()) ==
          0)
        used_monitors.insert(static_cast<int>(cause_names.size()));
      cause_names.push_back(kernel.setting.name());
    }
  }
}

int Roster::find_cause(const std::string& name) const {
  for (int i = 0; i < std::ssize(cause_names); ++i) {
    if (i < cause::first_formula ? equal_ignoring_case(cause_names[i], name) : cause_names[i] == name) return i;
  }
  return -1;
}

Expression Roster::read(int field) { return member(fmt::format("read({})", field)); }

std::multimap<std::string, Expression> Roster::variables() const {
  const auto has_status = [](double status) { return Expression::call("==", {read(field::status), status}); };
  std::multimap<std::string, Expression> all{{"id", read(field::id)},
                                             {"time", member("time()")},
                                             {"energy_error", member("energy_error()")},
                                             {"active", has_status(cause::none)}};
  if (has_megno()) all.emplace("megno", member("megno()"));
  for (int status = cause::disabled; status < cause::first_monitor; ++status)
    all.emplace(cause_names[status], has_status(status));
  for (const int monitor : used_monitors)
    all.emplace(cause_names[monitor], Expression::call("<", {read(layout.fired(monitor)), never}));
  for (const auto& [name, input] : population.variables) {
    // A table's own numbering gives way to the system's.
    if (name != "id") all.emplace(name, read(layout.input(input)));
  }
  for (int body = 0; body < layout.bodies; ++body) {
    for (const auto& [name, value] : body_variables(body)) all.emplace(population.body_names[body] + "." + name, value);
  }
  return all;
}

std::map<std::string, Expression> Roster::body_variables(int body) const {
  std::map<std::string, Expression> all;
  for (const std::string name : {"mass", "radius"}) all[name] = member(fmt::format("{}({})", name, body));
  for (const std::string axis : {"x", "y", "z"}) {
    all[axis] = member(fmt::format("motion({}).position.{}", body, axis));
    all["v" + axis] = member(fmt::format("motion({}).velocity.{}", body, axis));
  }
  if (body == 0) return all;
  for (const std::string name :
       {"a", "e", "inc", "node", "arg_peri", "mean_anomaly", "period", "pericentre", "distance"})
    all[name] = member(fmt::format("orbit({}).{}()", body, name));
  return all;
}

double speed_of_light(const scenario::Stage& stage) { return units_of(stage).c; }

}  // namespace sim::ensemble
