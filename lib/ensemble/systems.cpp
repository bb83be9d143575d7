#include "ensemble/systems.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "ensemble/kernels/system_element.hpp"

namespace sim::ensemble {
namespace {

using formula::Expression;

struct Saved {
  io::Type type = io::Type::float64;
  io::Shape shape;  // for one system
  std::vector<Expression> terms;
};

std::map<std::string, Saved> savable(const Roster& roster) {
  const auto bodies = static_cast<std::size_t>(roster.layout.bodies);
  const auto variables = roster.variables();
  std::map<std::string, Saved> all{{"position", {.shape = {bodies, 3}}},
                                   {"velocity", {.shape = {bodies, 3}}},
                                   {"status", {io::Type::int32, {}, {Roster::read(field::status)}}},
                                   {"system_time", {.terms = {variables.find("time")->second}}}};
  for (const char* name : {"energy_error", "megno"}) {
    if (variables.contains(name)) all[name].terms = {variables.find(name)->second};
  }
  for (int body = 0; body < roster.layout.bodies; ++body) {
    std::map<std::string, Expression> own = roster.body_variables(body);
    for (const std::string axis : {"x", "y", "z"}) {
      all["position"].terms.push_back(own.extract(axis).mapped());
      all["velocity"].terms.push_back(own.extract("v" + axis).mapped());
    }
    for (const auto& [name, value] : own) {
      // The star has no elements.
      all.try_emplace(name, Saved{.shape = {bodies}, .terms = std::vector<Expression>(bodies, not_a_number())});
      all[name].terms[body] = value;
    }
  }
  return all;
}

}  // namespace

void Systems::define_variables(formula::Scope& scope) const {
  for (const auto& [name, value] : roster_.variables()) scope.define(name, "the system's own", value);
  scope.explain("megno", "needs 'megno: true' under 'ensemble'");
  scope.set_draws(formula::DrawKey{stage_.seed(), Roster::read(field::id), Expression::step()});
}

void Systems::declare(Program& program, formula::Emitter& /*emitter*/) const {
  program.headers.emplace_back("ensemble/kernels/system_element.hpp");
  program.code += "using Element = ensemble::SystemElement;\n";
}

std::vector<std::byte> Systems::arguments() const {
  return bytes_of(SystemArguments{state_.shown(), model_.rules().constants, roster_.layout.bodies});
}

void Systems::define_observables(formula::Scope& scope, sets::Measurements& measurements) const {
  const auto define = [&](const std::string& name, const char* operation, const Expression& value,
                          const Expression& condition) {
    scope.define("ensemble." + name, {"the ensemble's observable", [=, this, &measurements](const Position&) {
                                        return measurements.reduce(operation, *this, value, condition);
                                      }});
  };
  const Expression status = Roster::read(field::status);
  const Expression error = roster_.variables().find("energy_error")->second;
  define("active", "sum", 1, Expression::call("==", {status, cause::none}));
  define("failed", "sum", 1,
         Expression::call("and", {Expression::call(">=", {status, cause::not_finite}),
                                  Expression::call("<", {status, cause::first_monitor})}));
  define("energy_error", "max", error, Expression::call("<", {error, never}));
}

sets::SnapshotPlan Systems::snapshots() const {
  std::map<std::string, Saved> available = savable(roster_);
  const scenario::Setting save = stage_["output"]["save"];
  std::vector<std::string> names{"status", "system_time"};
  if (!save.is_given()) names.insert(names.end(), {"position", "velocity", "mass", "radius"});
  for (const scenario::Setting& item : save.items()) {
    names.push_back(lower_case(item.text()));
    if (available.contains(names.back())) continue;
    std::vector<std::string> valid;
    for (const auto& [name, saved] : available) valid.push_back(name);
    item.fail(fmt::format("cannot be '{}'. {}", item.text(), suggest(item.text(), valid)));
  }

  sets::SnapshotPlan plan{.format = {.file_name = "ensemble.h5"}, .elements = this};
  for (const std::string& name : names) {
    const auto entry = available.extract(name);
    if (!entry) continue;
    Saved& saved = entry.mapped();
    saved.shape.insert(saved.shape.begin(), roster_.population.count);
    plan.format.series.push_back({name, saved.type, saved.shape});
    plan.terms.push_back(saved.terms);
  }
  plan.format.series.push_back({"time", io::Type::float64});
  plan.format.series.push_back({"step", io::Type::int64});
  plan.format.describe = [this](io::Hdf5File& file, std::size_t /*frames*/) { describe(file); };
  if (roster_.population.is_filed) add_filed(plan.format);
  return plan;
}

void Systems::describe(io::Hdf5File& file) const {
  file.set_attribute("/", "G", std::vector{roster_.g});
  file.set_attribute("/", "bodies", roster_.population.body_names);
  file.set_attribute("/", "statuses", roster_.cause_names);
  const Attributes& attributes = roster_.population.attributes;
  if (attributes.for_system + attributes.for_body == 0) return;
  file.set_attribute("/", "swarm_attribute_counts",
                     std::vector{static_cast<double>(attributes.for_system), static_cast<double>(attributes.for_body)});
}

void Systems::add_filed(io::FrameFormat& format) const {
  const Population& population = roster_.population;
  const auto systems = static_cast<std::size_t>(population.count);
  const std::size_t attributes =
      population.attributes.for_system + population.attributes.for_body * population.bodies();
  format.fixed.push_back({"id", io::Type::float64, {systems}});
  if (attributes > 0) format.fixed.push_back({"swarm_attributes", io::Type::float64, {systems, attributes}});
  format.put_fixed = [this, &population, attributes](const io::PutInFrame& put) {
    io::put_share(put, 0, share(), sizeof(double), std::as_bytes(std::span(population.ids)));
    if (attributes == 0) return;
    io::put_share(put, 1, share(), attributes * sizeof(double), std::as_bytes(std::span(population.attributes.values)));
  };
}

}  // namespace sim::ensemble
