#include "particles/bonded.hpp"

#include <fmt/core.h>

#include "formula/derivative.hpp"
#include "formula/powers.hpp"
#include "formula/rewrite.hpp"
#include "particles/potentials.hpp"
#include "particles/rules.hpp"

namespace sim::particles {
namespace {

using scenario::Setting;

Rule rule_for(int part, const Expression& energy, const Expression& coordinate) {
  const Expression slope = formula::derivative(energy, coordinate);
  if (part == 1)
    return {
        formula::in_terms_of_square({slope / coordinate, energy}, coordinate, Expression::variable("element.square"))};
  // The shape knows these two without taking an inverse tangent.
  Rule rule{{slope, energy}};
  for (Expression& value : rule.values) {
    value = formula::substitute(value, Expression::call("cos", {coordinate}), Expression::variable("element.cosine"));
    value = formula::substitute(value, Expression::call("sin", {coordinate}), Expression::variable("element.sine"));
  }
  return rule;
}

}  // namespace

Expression kind_variable() { return Expression::variable("element.kind()"); }

Bonded::Bonded(const scenario::Stage& stage, int part, const Configuration& configuration, bool is_editable)
    : is_editable_(is_editable) {
  const Terms& terms = configuration.terms.at(part);
  const Setting section = stage["particles"][part_names.at(part)];
  const std::vector<Setting> entries = section.items();
  const Expression coordinate = Expression::variable("element.coordinate()");
  const formula::Scope timed = stage.timed_scope(stage.dt());
  formula::Scope scope(&timed);
  scope.set_draws(stage.constants().draws());
  define_id(scope);

  std::vector<Rule> rules;
  std::vector<std::vector<std::size_t>> cases;
  if (entries.size() > terms.kind_names.size()) section.fail("cannot gain a kind after the first stage");
  std::map<std::string, const Setting*> by_name;
  for (const Setting& entry : entries) by_name[entry.name()] = &entry;
  for (const std::string& name : terms.kind_names) {
    const Setting* entry = by_name[name];
    if (entry == nullptr) section.fail(fmt::format("must keep the kind '{}' in every stage", name));
    Kind& kind = kinds_.emplace_back();
    const auto hold = [&](const Setting& setting, const Expression& value) {
      if (value->varies_by_element && value->varies_in_time)
        setting.fail("may differ between terms or vary in time, but not both");
      if (!value->varies_by_element && (!is_editable || value->varies_in_time)) return value;
      kind.held_names.push_back(setting.name());
      kind.held_values.push_back(value);
      return Expression::variable(fmt::format("element.coefficient({})", kind.held_values.size() - 1));
    };
    Potential potential = read_potential(*entry, part, scope, coordinate, hold);
    if (formula::mentions(potential.energy, id_variable()))
      (*entry)["energy"].fail("cannot use 'id', though a potential's coefficients can");
    kind.coefficients = std::move(potential.coefficients);
    columns_ = std::max(columns_, static_cast<int>(kind.held_values.size()));
    cases.push_back({rules.size()});
    rules.push_back(rule_for(part, potential.energy, coordinate));
  }
  if (terms.total() > 0 || configuration.changes.terms.at(part)) law_ = sum_rules(rules, cases, kind_variable());
}

std::map<std::string, Expression> Bonded::coefficients() const {
  std::map<std::string, Expression> all;
  for (std::size_t kind = 0; kind < kinds_.size(); ++kind) {
    const Expression is_this_kind = Expression::call("==", {kind_variable(), static_cast<double>(kind)});
    for (const auto& [name, value] : kinds_[kind].coefficients) {
      Expression& known = all.try_emplace(name, std::numeric_limits<double>::quiet_NaN()).first->second;
      known = kinds_.size() == 1 ? value : choose(is_this_kind, value, known);
    }
  }
  return all;
}

int Bonded::column(int kind, std::string_view name) const {
  const std::vector<std::string>& names = kinds_[kind].held_names;
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? -1 : static_cast<int>(found - names.begin());
}

std::vector<double> Bonded::column_values(const std::vector<int>& kinds, const std::vector<Int64>& labels) const {
  const std::size_t count = kinds.size();
  std::vector<double> values(columns_ * count);
  HostParticle term{};
  for (std::size_t id = 0; id < count && columns_ > 0; ++id) {
    term[id_slot] = static_cast<double>(labels[id]);
    const std::vector<Expression>& held = kinds_[kinds[id]].held_values;
    for (std::size_t column = 0; column < held.size(); ++column)
      values[column * count + id] = held[column].evaluate({.variables = term});
  }
  return values;
}

void Bonded::keep_edits(std::vector<double>& values, const std::vector<int>& kinds, const Bonded& earlier,
                        const std::vector<double>& edited) const {
  const std::size_t count = kinds.size();
  for (int kind = 0; kind < std::ssize(kinds_); ++kind) {
    for (std::size_t own = 0; own < kinds_[kind].held_names.size(); ++own) {
      const int old = earlier.column(kind, kinds_[kind].held_names[own]);
      if (old < 0 || !earlier.kinds_[kind].held_values[old].same_as(kinds_[kind].held_values[own])) continue;
      for (std::size_t id = 0; id < count; ++id) {
        if (kinds[id] == kind) values[own * count + id] = edited[old * count + id];
      }
    }
  }
}

}  // namespace sim::particles
