#include "particles/properties.hpp"

#include <fmt/core.h>

#include <cmath>

#include "sets/kernel_settings.hpp"

namespace sim::particles {
namespace {

constexpr std::array<double, property_count> defaults{1, 0.5, 0};
const std::string meaning = "the particle's own";

}  // namespace

Expression position_variable(int axis) { return Expression::variable(fmt::format("element.position({})", axis), axis); }
Expression velocity_variable(int axis) {
  return Expression::variable(fmt::format("element.velocity({})", axis), 3 + axis);
}
Expression unwrapped_variable(int axis) { return Expression::variable(fmt::format("element.unwrapped({})", axis)); }
Expression id_variable() { return Expression::variable("element.id()", id_slot); }
Expression type_variable() { return Expression::variable("element.type()", id_slot + 1); }

void define_id(formula::Scope& scope) {
  scope.define("id", meaning, id_variable());
  if (std::optional<formula::DrawKey> key = scope.draws()) {
    key->element = id_variable();
    scope.set_draws(key);
  }
}

void define_position(formula::Scope& scope) {
  for (int axis = 0; axis < 3; ++axis) scope.define(scenario::axis_names.at(axis), meaning, position_variable(axis));
}

std::vector<std::string> edited_variables(const scenario::Stages& stages, const Configuration& configuration,
                                          int part) {
  std::vector<std::string> sets =
      part == pair_part ? configuration.type_names : configuration.terms.at(part).kind_names;
  sets.emplace_back(part == pair_part ? "particles" : part_names.at(part));
  return sets::assigned_over(stages, sets);
}

std::vector<scenario::Setting> field_entries(const scenario::Stage& stage) {
  std::vector<scenario::Setting> entries = stage["particles"]["species"].items();
  entries.append_range(stage["particles"]["fields"].items());
  return entries;
}

Properties::Properties(const scenario::Stages& stages, const Configuration& configuration)
    : user_fields(field_entries(stages.front()), std::max(configuration.count(), 1), true,
                  {"position", "image", "velocity", "force", "species", "box"}),
      species_count(static_cast<int>(stages.front()["particles"]["species"].items().size())),
      configuration_(configuration) {
  const std::vector<std::string> edited = edited_variables(stages, configuration);
  stages_.resize(stages.size());
  for (int property = 0; property < property_count; ++property) {
    is_edited_.at(property) =
        std::ranges::contains(edited, property_names.at(property)) || is_shared_out(stages, property);
    const ByType fallback = unstated(property);
    bool differs = false;
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
      ByType& values = stages_[stage].at(property) = fallback;
      formula::Scope scope(&stages[stage].constants());
      define_id(scope);
      for (const scenario::Setting& type : stages[stage]["particles"]["types"].items()) {
        const auto number = std::ranges::find(configuration.type_names, type.name()) - configuration.type_names.begin();
        if (number == std::ssize(values)) type.fail("is new; every type must be there in the first stage");
        if (const scenario::Setting value = type[property_names.at(property)]; value.is_given())
          values[number] = value.expression(scope);
      }
      for (int type = 0; type < std::ssize(values); ++type) {
        if (parallel::is_split() && stage > 0 && !values[type] && changes(stage, property, type)) {
          stages[stage]["particles"]["types"].fail(
              fmt::format("goes back to the {} that a file gave each particle, which several ranks cannot do. Give it "
                          "here, or run one rank.",
                          property_names.at(property)));
        }
        differs |= !of_type(stage, property, type) || of_type(stage, property, type) != of_type(stage, property, 0);
      }
      check(stages[stage], stage, property);
    }
    column_.at(property) = differs ? columns_++ : -1;
  }
}

// Whether a division changes it.
bool Properties::is_shared_out(const scenario::Stages& stages, int property) const {
  const auto states_charge = [](const scenario::Stage& stage) {
    return std::ranges::any_of(stage["particles"]["types"].items(),
                               [](const scenario::Setting& type) { return type["charge"].is_given(); });
  };
  return configuration_.changes.divides && (property != charge_property || std::ranges::any_of(stages, states_charge) ||
                                            parallel::any(!configuration_.properties.at(property).empty()));
}

Expression Properties::variable(std::size_t stage, int property) const {
  if (column(property) < 0) return *of_type(stage, property, 0);
  return Expression::variable(fmt::format("element.own({})", column(property)), id_slot + 2 + property);
}

std::optional<double> Properties::of_type(std::size_t stage, int property, int type) const {
  const std::optional<Expression>& value = stages_[stage].at(property)[type];
  return value && value->is_constant() && !is_edited_.at(property) ? std::optional((*value)->value) : std::nullopt;
}

double Properties::of_particle(std::size_t stage, int property, int type, Int64 label) const {
  const std::optional<Expression>& value = stages_[stage].at(property)[type];
  if (!value) return from_file(property, label);
  if (value->is_constant()) return (*value)->value;
  HostParticle particle{};
  particle[id_slot] = static_cast<double>(label);
  return value->evaluate({.variables = particle});
}

bool Properties::changes(std::size_t stage, int property, int type) const {
  const std::optional<Expression>& before = stages_[stage - 1].at(property)[type];
  const std::optional<Expression>& now = stages_[stage].at(property)[type];
  return before && now ? !before->same_as(*now) : before.has_value() != now.has_value();
}

bool Properties::ever_changes(int property) const {
  for (std::size_t stage = 1; stage < stages_.size(); ++stage) {
    for (int type = 0; type < std::ssize(configuration_.type_names); ++type) {
      if (changes(stage, property, type)) return true;
    }
  }
  return is_edited_.at(property);
}

void Properties::define_particle(std::size_t stage, formula::Scope& scope) const {
  define_id(scope);
  define_position(scope);
  scope.define("type", meaning, type_variable());
  for (int axis = 0; axis < 3; ++axis)
    scope.define(std::string("v") + scenario::axis_names.at(axis), meaning, velocity_variable(axis));
  for (int property = 0; property < property_count; ++property)
    scope.define(property_names.at(property), meaning, variable(stage, property));
}

void Properties::define_type_names(formula::Scope& scope) const {
  const std::vector<std::string> taken = scope.names();
  const std::vector<std::string>& types = configuration_.type_names;
  for (std::size_t type = 0; type < types.size(); ++type) {
    if (std::ranges::contains(taken, types[type])) continue;
    scope.define(types[type], {"a type's number", [type](const Position&) { return static_cast<double>(type); }, true});
  }
}

HostParticle Properties::host_particle(std::size_t stage, int row) const {
  HostParticle particle{};
  std::ranges::copy(configuration_.positions[row], particle.begin());
  std::ranges::copy(configuration_.velocities[row], particle.begin() + 3);
  particle[id_slot] = configuration_.id_at(row);
  particle[id_slot + 1] = configuration_.types[row];
  for (int property = 0; property < property_count; ++property)
    particle.at(id_slot + 2 + property) = of_particle(stage, property, row);
  return particle;
}

double Properties::from_file(int property, Int64 id) const {
  const std::vector<double>& given = configuration_.properties.at(property);
  const int row = configuration_.row_of(id);
  return row >= 0 && row < std::ssize(given) && !std::isnan(given[row]) ? given[row] : defaults.at(property);
}

// A particle that no file speaks of follows those of its type that one does, if they all agree.
Properties::ByType Properties::unstated(int property) const {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  std::vector<double> least(configuration_.type_names.size(), infinity);
  std::vector<double> most(least.size(), -infinity);
  const std::vector<double>& given = configuration_.properties.at(property);
  for (std::size_t row = 0; row < given.size(); ++row) {
    const int type = configuration_.types[row];
    if (given[row] < least[type]) least[type] = given[row];
    if (given[row] > most[type]) most[type] = given[row];
  }
  ByType values(least.size());
  for (std::size_t type = 0; type < values.size(); ++type) {
    const double low = parallel::min(least[type]);
    const double high = parallel::max(most[type]);
    if (low >= high) values[type] = low == high ? low : defaults.at(property);
  }
  return values;
}

void Properties::check(const scenario::Stage& settings, std::size_t stage, int property) const {
  for (const scenario::Setting& type : settings["particles"]["types"].items()) {
    const scenario::Setting setting = type[property_names.at(property)];
    if (!setting.is_given()) continue;
    const int number =
        static_cast<int>(std::ranges::find(configuration_.type_names, type.name()) - configuration_.type_names.begin());
    const auto require_sound = [&](double value) {
      const bool is_in_range = property == mass_property ? value > 0 : setting.name() == "charge" || value >= 0;
      if (!is_in_range || !std::isfinite(value))
        setting.fail(fmt::format("must be positive and finite, but it comes to {}", value));
    };
    if (const std::optional<double> value = of_type(stage, property, number)) {
      require_sound(*value);
      continue;
    }
    for (int row = 0; row < configuration_.count(); ++row) {
      if (configuration_.types[row] == number) require_sound(of_particle(stage, property, row));
    }
  }
}

}  // namespace sim::particles
