#include "particles/integrators.hpp"

#include <fmt/core.h>

#include "formula/derivative.hpp"
#include "particles/medium.hpp"
#include "particles/potentials.hpp"
#include "particles/rules.hpp"

namespace sim::particles {
namespace {

using scenario::Setting;

const std::map<std::string, std::vector<std::string>> keys_of_method{
    {"verlet", {}},
    {"langevin", {"temperature", "friction"}},
    {"brownian", {"temperature", "friction"}},
    {"bussi", {"temperature", "tau", "pressure", "tau_pressure"}},
    {"nose_hoover", {"temperature", "tau", "pressure", "tau_pressure"}},
    {"fire", {}}};

// Reads each integrator once, however many types use it.
class IntegratorReader {
 public:
  IntegratorReader(Integrators& result, const scenario::Stage& stage, std::size_t stage_number,
                   const Configuration& configuration, const Properties& properties, double usual_cap)
      : result_(result),
        stage_(stage),
        stage_number_(stage_number),
        configuration_(configuration),
        properties_(properties),
        usual_cap_(usual_cap),
        timed_(stage.timed_scope(stage.dt())),
        scope_(&timed_) {
    timed_.set_draws(std::nullopt);
    scope_.set_draws(std::nullopt);
    properties.define_particle(stage_number, scope_);
  }

  [[nodiscard]] Rule fixed() const {
    return {{static_cast<double>(Mobility::fixed), inverse_mass(), 1, 0, unlimited, -1}};
  }

  Rule read(const Setting& settings, const std::vector<bool>& users) {
    const std::string method = settings["method"].text();
    std::vector<std::string> foreign{"temperature", "friction", "tau", "pressure", "tau_pressure"};
    for (const std::string& own : keys_of_method.at(method)) std::erase(foreign, own);
    settings.reject(foreign, "does not go with the method " + method);

    Integrators::OfType motion{method == "brownian" ? Mobility::overdamped : Mobility::inertial};
    Expression friction = 0;
    Expression temperature = 0;
    double bath = -1;
    if (method == "langevin" || method == "brownian") {
      friction = settings["friction"].expression(scope_);
      if (method == "langevin" || settings["temperature"].is_given())
        temperature = never_negative(settings["temperature"].expression(scope_));
      check_friction(settings, users, friction, temperature);
      if (method == "brownian") add_thermal_force(users, friction, temperature);
      motion.temperature = temperature;
      result_.has_friction |= method == "langevin";
      result_.has_noise |= !temperature.is_zero();
    } else if (method != "verlet") {
      bath = static_cast<double>(result_.baths.size());
      add_bath(settings, users);
      motion.temperature = result_.baths.back().temperature;
    }
    const double cap = settings["max_move"].is_given() ? settings["max_move"].positive(stage_.constants())
                       : method == "fire"              ? usual_cap_
                                                       : unlimited;
    result_.caps_moves |= cap != unlimited;
    for (std::size_t type = 0; type < users.size(); ++type) {
      if (users[type]) result_.types[type] = motion;
    }
    return {{static_cast<double>(motion.mobility), inverse_mass(), friction, temperature, cap, bath}};
  }

 private:
  static constexpr double unlimited = std::numeric_limits<double>::infinity();

  [[nodiscard]] Expression inverse_mass() const {
    return are_carried(stage_) ? 0 : 1 / properties_.variable(stage_number_, mass_property);
  }

  void check_friction(const Setting& settings, const std::vector<bool>& users, const Expression& friction,
                      const Expression& temperature) const {
    const bool has_inertia = settings["method"].is("langevin");
    const Expression lightness = inverse_mass();
    const bool all_alike = !friction->varies_by_element && !temperature->varies_by_element &&
                           !(has_inertia && lightness->varies_by_element);
    for (int row = 0; row < configuration_.count(); ++row) {
      if (!users[configuration_.types[row]]) continue;
      const HostParticle particle = properties_.host_particle(stage_number_, row);
      const formula::Context context{.variables = particle};
      const double value = friction.evaluate(context);
      // What varies in time can only be known as the run goes.
      if (!friction->varies_in_time && !(has_inertia ? value >= 0 : value > 0))
        settings["friction"].fail(fmt::format("must be positive, but it comes to {}", value));
      if (!temperature->varies_in_time && !(temperature.evaluate(context) >= 0))
        settings["temperature"].fail("cannot be negative");
      if (const double drag = value * lightness.evaluate(context) * stage_.dt();
          has_inertia && !friction->varies_in_time && drag > 2) {
        settings["friction"].fail(
            fmt::format("stops a particle within one step: friction*dt/mass is {:.3g}, and may be 2 at most. Use a "
                        "smaller time.dt, or 'method: brownian'.",
                        drag));
      }
      if (all_alike) return;
    }
  }

  void add_thermal_force(const std::vector<bool>& users, const Expression& friction, const Expression& temperature) {
    std::array<Expression, 3> force;
    for (int axis = 0; axis < configuration_.box->dimensions && !temperature.is_zero(); ++axis) {
      const Expression slope = formula::derivative(friction, position_variable(axis));
      if (!slope.is_zero()) force.at(axis) = -temperature * slope / friction;
    }
    if (!std::ranges::all_of(force, &Expression::is_zero)) result_.thermal_forces.push_back({users, force});
  }

  void add_bath(const Setting& settings, const std::vector<bool>& users) {
    if (result_.baths.size() == most_baths)
      settings.fail(
          fmt::format("is one too many: at most {} integrators can be bussi, nose_hoover or fire", most_baths));
    if (settings["method"].is("fire")) {
      result_.baths.push_back({BathKind::fire, 0, 0, users});
      result_.minimises = true;
      return;
    }
    const Expression temperature = settings["temperature"].expression(timed_);
    if (temperature.is_constant() && temperature->value <= 0)
      settings["temperature"].fail("must be positive; to cool to zero, use langevin or fire");
    const double tau = settings["tau"].positive(stage_.constants());
    if (settings["method"].is("nose_hoover") && tau < 2 * stage_.dt())
      settings["tau"].fail("must be at least two time steps; a hundred is usual");
    result_.baths.push_back(
        {settings["method"].is("bussi") ? BathKind::bussi : BathKind::nose_hoover, temperature, tau, users});
    if (!settings["pressure"].is_given()) return settings.reject({"tau_pressure"}, "means nothing without 'pressure'");

    const scenario::Box& box = *configuration_.box;
    if (std::ranges::count(box.periodic, true) < box.dimensions)
      settings["pressure"].fail("needs a box that is periodic along every axis");
    result_.pressure = settings["pressure"].expression(timed_);
    result_.tau_pressure = settings["tau_pressure"].is_given() ? settings["tau_pressure"].positive(stage_.constants())
                                                               : std::max(10 * tau, 1000 * stage_.dt());
  }

  Integrators& result_;
  const scenario::Stage& stage_;
  std::size_t stage_number_;
  const Configuration& configuration_;
  const Properties& properties_;
  double usual_cap_;
  formula::Scope timed_;
  formula::Scope scope_;
};

}  // namespace

Integrators::Integrators(const scenario::Stage& stage, std::size_t stage_number, const Configuration& configuration,
                         const Properties& properties, double usual_cap)
    : types(configuration.type_names.size()) {
  IntegratorReader reader(*this, stage, stage_number, configuration, properties, usual_cap);
  std::vector<Rule> rules;
  std::vector<std::vector<std::size_t>> cases(types.size());
  std::vector<bool> follows_main(types.size(), true);
  std::optional<Setting> own_integrator;
  for (const Setting& type : stage["particles"]["types"].items()) {
    if (!type["fixed"].flag() && !type["integrator"].is_given()) continue;
    const auto number = std::ranges::find(configuration.type_names, type.name()) - configuration.type_names.begin();
    std::vector<bool> users(types.size());
    users[number] = true;
    follows_main[number] = false;
    if (type["fixed"].flag()) type.reject({"integrator"}, "does not go with 'fixed: true'");
    if (type["integrator"].is_given()) own_integrator = type["integrator"];
    cases[number] = {rules.size()};
    rules.push_back(type["fixed"].flag() ? reader.fixed() : reader.read(type["integrator"], users));
  }
  const Setting main = stage["particles"]["integrator"];
  if (std::ranges::contains(follows_main, true)) {
    std::ranges::replace(cases, std::vector<std::size_t>{}, std::vector{rules.size()});
    rules.push_back(reader.read(main, follows_main));
  } else if ((!main["method"].is("verlet") || main["max_move"].is_given()) && own_integrator) {
    main.fail("moves nothing, since every type is fixed or has its own integrator; remove it");
  }
  if (pressure && own_integrator)
    own_integrator->fail("cannot be combined with a barostat, which moves all types with one integrator");
  mover = sum_rules(rules, cases, type_variable());
}

}  // namespace sim::particles
