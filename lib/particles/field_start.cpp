#include "particles/field_start.hpp"

#include <cmath>

#include "formula/rewrite.hpp"

namespace sim::particles {
namespace {

// After those of a HostParticle.
constexpr int chain_slot = std::tuple_size_v<HostParticle>;
constexpr int unwrapped_slot = chain_slot + 1;

}  // namespace

FieldStart::FieldStart(const Properties& properties, const sets::Elements& particles, const scenario::Stage& stage)
    : properties_(properties), entries_(field_entries(stage)) {
  const formula::Scope timed = stage.timed_scope(stage.dt());
  formula::Scope all(&timed);
  particles.define_variables(all);
  formula::Scope scope(&all);
  const auto on_host = [&](const std::string& name, int slot) {
    const auto value = [&all, name, slot](const Position& use) {
      return Expression::variable(all.look_up(name, use)->code, slot);
    };
    scope.define(name, {"the particle's own", value, false, true});
  };
  on_host("chain", chain_slot);
  for (int axis = 0; axis < 3; ++axis)
    on_host(std::string(scenario::axis_names.at(axis)) + "_unwrapped", unwrapped_slot + axis);

  for (const scenario::Setting& entry : entries_) {
    const scenario::Setting value = std::ssize(values_) < properties.species_count ? entry["initial"] : entry;
    values_.push_back(properties.user_fields.read_initial(values_.size(), entry, value, scope));
    if (formula::reads(values_.back(), ".force(")) value.fail("cannot start from a force, which is not known yet");
  }
}

void FieldStart::fill(Device& device, const Configuration& configuration) const {
  if (values_.empty()) return;
  const scenario::Box& box = *configuration.box;
  std::vector columns(values_.size(), std::vector(configuration.count(), std::numeric_limits<double>::quiet_NaN()));
  // A species with no formula goes on from an earlier run.
  for (int i = 0; i < properties_.species_count; ++i) {
    const auto earlier = configuration.amounts.find(entries_[i].name());
    if (earlier != configuration.amounts.end() && !entries_[i]["initial"].is_given())
      std::ranges::copy(earlier->second, columns[i].begin());
  }
  std::vector<double> own(sets::UserFields::first_slot + values_.size());
#pragma omp parallel for firstprivate(own)
  for (int row = 0; row < configuration.count(); ++row) {
    std::ranges::copy(properties_.host_particle(0, row), own.begin());
    own[chain_slot] = configuration.chains[row];
    for (int axis = 0; axis < box.dimensions; ++axis) {
      own[unwrapped_slot + axis] = own[axis];
      if (box.periodic[axis]) own[axis] -= std::floor((own[axis] - box.origin[axis]) / box.size[axis]) * box.size[axis];
    }
    for (std::size_t i = 0; i < values_.size(); ++i) {
      if (std::isnan(columns[i][row])) columns[i][row] = values_[i].evaluate({.variables = own});
      own[sets::UserFields::first_slot + i] = columns[i][row];
    }
  }
  for (std::size_t i = 0; i < columns.size(); ++i)
    device.upload(properties_.user_fields.column(i), std::as_bytes(std::span(columns[i])));
  properties_.user_fields.check_initial(entries_, device, configuration.hand.share(configuration.count()));
}

}  // namespace sim::particles
