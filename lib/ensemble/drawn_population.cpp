#include <fmt/core.h>

#include <array>
#include <cmath>
#include <map>
#include <memory>

#include "core/text.hpp"
#include "core/threads.hpp"
#include "ensemble/elements.hpp"
#include "ensemble/kernels/system_element.hpp"
#include "ensemble/variables.hpp"
#include "sets/user_fields.hpp"

namespace sim::ensemble {
namespace {

using formula::Expression;
using scenario::Setting;

namespace key {
enum : int {
  mass,
  radius,
  a,
  period,
  pericentre,
  e,
  inc,
  node,
  arg_peri,
  mean_anomaly,
  transit_time,
  x,
  count = x + 6
};
}
constexpr std::array<const char*, key::count> key_names{
    "mass",         "radius",       "a", "period", "pericentre", "e",  "inc", "node", "arg_peri",
    "mean_anomaly", "transit_time", "x", "y",      "z",          "vx", "vy",  "vz"};

using Values = std::array<double, key::count>;

struct BodyFormulas {
  std::vector<Setting> settings;  // by key
  std::array<Expression, key::count> values;
  int size_key = -1;  // a, period or pericentre; none for a body with a position

  [[nodiscard]] bool gives(int which) const { return settings[which].is_given(); }
};

BodyFormulas read_body(const Setting& body, bool is_star) {
  sets::require_plain_name(body);
  BodyFormulas read;
  for (int which = 0; which < key::x; ++which) read.settings.push_back(body[key_names.at(which)]);
  for (const char* vector : {"position", "velocity"}) {
    if (body[vector].items().size() != 3) body[vector].fail("needs three numbers: [x, y, z]");
    read.settings.append_range(body[vector].items());
  }
  const bool is_cartesian = is_star || body["position"].is_given() || body["velocity"].is_given();
  for (int which = key::a; which < key::x; ++which) {
    if (!read.gives(which)) continue;
    if (is_star) read.settings[which].fail("cannot be given: the first body is the star, which the others orbit");
    if (is_cartesian) read.settings[which].fail("cannot be given with a position or velocity. Use one or the other.");
    if (which > key::pericentre) continue;
    if (read.size_key >= 0)
      read.settings[which].fail(fmt::format("cannot be given with '{}'. Keep one.", key_names.at(read.size_key)));
    read.size_key = which;
  }
  if (!is_star && read.size_key < 0 && !body["position"].is_given())
    body.fail("needs a place: give 'a', 'period', 'pericentre' or 'position'");
  return read;
}

// Systems from the formulas under `bodies`.
class Drawing {
 public:
  Drawing(const scenario::Stage& stage, double g) : g_(g), variables_(stage), scope_(&stage.constants()) {
    const Setting bodies = stage["ensemble"]["bodies"];
    if (bodies.items().size() < 2 || bodies.items().size() > most_bodies)
      bodies.fail(fmt::format("must list from 2 to {} bodies, the star first; or give 'file'", most_bodies));
    variables_.define(scope_);
    scope_.set_draws(formula::DrawKey{.seed = stage.seed(), .element = Expression::variable("id", 0)});
    for (const Setting& parameter : stage["ensemble"]["parameters"].items()) {
      sets::require_plain_name(parameter);
      define(parameter.name(), "one of ensemble.parameters", parameter);
    }
    for (const Setting& body : bodies.items()) {
      bodies_.push_back(read_body(body, bodies_.empty()));
      outline_.body_names.push_back(body.name());
      for (int which = 0; which < key::count; ++which) {
        if (bodies_.back().gives(which))
          define(body.name() + "." + key_names.at(which), "a body's own", bodies_.back().settings[which]);
      }
    }
    bind_formulas(stage);
  }

  [[nodiscard]] const Population& outline() const { return outline_; }

  void fill(Int64 system, const Record& record, std::vector<double>& inputs) const {
    const std::vector<double> variables = variables_.values(system);
    inputs.assign(variables.begin() + 1, variables.end());
    for (const Expression& input : drawn_) inputs.push_back(input.evaluate({.variables = variables}));
    record[field::id] = static_cast<double>(system);
    for (int body = 0; body < record.bodies; ++body) {
      const Values v = evaluate(body, system, variables);
      record.of(body, body_field::mass) = v[key::mass];
      record.of(body, body_field::radius) = v[key::radius];
      Motion<double> motion{{v[key::x], v[key::x + 1], v[key::x + 2]}, {v[key::x + 3], v[key::x + 4], v[key::x + 5]}};
      if (bodies_[body].size_key >= 0) {
        const auto [conic, time] = place_on_orbit(body, system, v, record.mass(0));
        motion = record.motion(0) + conic.motion_at(time);
      }
      record.set_motion(body, motion);
    }
    const Motion<double> centre = SystemView<Record>{record}.barycentre();
    for (int body = 0; body < record.bodies; ++body) record.set_motion(body, record.motion(body) - centre);
  }

  void check(Int64 system) const {
    const std::vector<double> variables = variables_.values(system);
    const double star_mass = evaluate(0, system, variables)[key::mass];
    for (int body = 1; body < outline_.bodies(); ++body) {
      const Values values = evaluate(body, system, variables);
      if (bodies_[body].size_key >= 0) std::ignore = place_on_orbit(body, system, values, star_mass);
    }
  }

 private:
  void define(const std::string& name, const std::string& meaning, const Setting& setting) {
    scope_.define(name, {meaning, [this, setting](const Position&) { return bind(setting); }});
  }

  Expression bind(const Setting& setting) {
    if (const auto known = bound_.find(setting.path()); known != bound_.end()) return known->second;
    const bool is_circular = std::ranges::contains(being_bound_, setting.path());
    being_bound_.push_back(setting.path());
    if (is_circular) setting.fail("depends on itself: " + join(being_bound_, " -> "));
    if (being_bound_.size() > formula::deepest_nesting) setting.fail("ends too long a chain of parameters");
    const Expression value = setting.expression(scope_);
    being_bound_.pop_back();
    return bound_[setting.path()] = value;
  }

  void bind_formulas(const scenario::Stage& stage) {
    outline_.count = static_cast<Int64>(variables_.count());
    outline_.input_names = variables_.names();
    outline_.variables = variables_.spellings();
    const auto add_input = [&](const std::string& name, const Expression& value) {
      outline_.variables.push_back({name, static_cast<int>(outline_.input_names.size())});
      outline_.input_names.push_back(name);
      drawn_.push_back(value);
    };
    for (const Setting& parameter : stage["ensemble"]["parameters"].items())
      add_input(parameter.name(), bind(parameter));
    for (int body = 0; body < outline_.bodies(); ++body) {
      BodyFormulas& formulas = bodies_[body];
      for (int which = 0; which < key::count; ++which) {
        if (!formulas.gives(which) && which != key::mass) continue;
        const Expression& value = formulas.values.at(which) = bind(formulas.settings[which]);
        if (value->varies_by_element) add_input(outline_.body_names[body] + ".initial_" + key_names.at(which), value);
      }
      outline_.has_radii |= !formulas.values[key::radius].is_zero();
    }
    outline_.star_has_radius = !bodies_[0].values[key::radius].is_zero();
  }

  [[noreturn]] void reject(int body, int which, Int64 system, double value, const std::string& rule) const {
    const bool varies = bodies_[body].values.at(which)->varies_by_element;
    bodies_[body].settings[which].fail(
        fmt::format("is {:.6g}{}, but {}{}", value, varies ? " in " + variables_.describe(system) : "", rule,
                    varies ? ". clamp(value, least, most) keeps a value in range." : ""));
  }

  // A NaN passes: that system alone stops, before its first step.
  [[nodiscard]] Values evaluate(int body, Int64 system, const std::vector<double>& variables) const {
    Values v{};
    for (int which = 0; which < key::count; ++which)
      v.at(which) = bodies_[body].values.at(which).evaluate({.variables = variables});
    for (const int which : {key::mass, key::radius, key::e}) {
      if (v.at(which) < 0) reject(body, which, system, v.at(which), "it cannot be negative");
    }
    if (body == 0 && v[key::mass] == 0) reject(body, key::mass, system, 0, "the star must have mass");
    return v;
  }

  // With the time since its pericentre.
  [[nodiscard]] std::pair<Conic, double> place_on_orbit(int body, Int64 system, const Values& v,
                                                        double star_mass) const {
    const int size_key = bodies_[body].size_key;
    const double size = v.at(size_key);
    const double e = v[key::e];
    const double mu = g_ * (star_mass + v[key::mass]);
    if (size_key != key::pericentre && size > 0 && e >= 1)
      reject(body, key::e, system, e, "a closed orbit has e < 1; for an open one, give 'pericentre' or a negative 'a'");
    if (size == 0 || (size < 0 && (size_key != key::a || e <= 1)))
      reject(body, size_key, system, size,
             size_key == key::a ? "it must be positive, unless e > 1" : "it must be positive");
    if (e == 1 && v[key::mean_anomaly] != 0)
      reject(body, key::mean_anomaly, system, v[key::mean_anomaly], "a parabola has none; give 'transit_time'");

    const double a = size_key == key::a ? size : std::cbrt(mu * size * size / (4 * pi * pi));
    const Conic conic{
        mu, size_key == key::pericentre ? size : a * (1 - e), e, v[key::inc], v[key::node], v[key::arg_peri]};
    if (!bodies_[body].gives(key::transit_time)) return {conic, conic.time_at_mean_anomaly(v[key::mean_anomaly])};
    const std::optional<double> conjunction = conic.time_of_conjunction();
    if (!conjunction)
      reject(body, key::transit_time, system, v[key::transit_time],
             "this open orbit never passes in front of the star");
    return {conic, *conjunction - v[key::transit_time]};
  }

  double g_;
  Variables variables_;
  formula::Scope scope_;
  std::map<std::string, Expression> bound_;  // by path
  std::vector<std::string> being_bound_;
  std::vector<BodyFormulas> bodies_;
  std::vector<Expression> drawn_;  // the inputs that follow the variables
  Population outline_;
};

}  // namespace

Population draw_population(const scenario::Stage& stage, double g, const std::function<void(double, int)>& reserve) {
  const auto drawing = std::make_shared<const Drawing>(stage, g);
  Population population = drawing->outline();
  reserve(static_cast<double>(population.held()), population.bodies());
  for_each_in_parallel(population.held(), [&](Int64 place) { drawing->check(deal::system_at(place)); });
  population.fill = [drawing](Int64 system, const Record& record, std::vector<double>& inputs) {
    drawing->fill(system, record, inputs);
  };
  return population;
}

}  // namespace sim::ensemble
