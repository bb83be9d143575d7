#include "coupling/rules.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/text.hpp"
#include "coupling/sides.hpp"

namespace sim::coupling {
namespace {

using formula::Expression;
using particles::Mobility;
using scenario::Setting;

Method read_method(const scenario::Stage& stage, bool flows) {
  const Setting coupling = stage["particles"]["coupling"];
  if (!coupling.is_given()) return Method::none;
  const Setting name = coupling["method"];
  const Method method = name.is("friction")            ? Method::friction
                        : name.is("immersed_boundary") ? Method::immersed_boundary
                        : name.is("tracer")            ? Method::tracer
                                                       : Method::none;
  const std::string why = "does not go with the method " + name.text();
  if (method != Method::friction) coupling.reject({"friction"}, why);
  if (method == Method::none) coupling.reject({"points"}, why);
  if (!flows && method == Method::immersed_boundary) name.fail("needs a fluid that flows, but lattice.flow is false");
  if (!flows && method != Method::friction && !coupling["temperature"].is("0"))
    coupling.reject({"temperature"}, "would act on nothing, since lattice.flow is false");
  return method;
}

void check_integrators(const scenario::Stage& stage, Method method) {
  std::vector<Setting> integrators{stage["particles"]["integrator"]};
  for (const Setting& type : stage["particles"]["types"].items()) integrators.push_back(type["integrator"]);
  for (const Setting& integrator : integrators) {
    const Setting name = integrator["method"];
    if (method == Method::friction && (name.is("brownian") || name.is("fire")))
      name.fail("does not go with friction coupling, which needs inertia; remove it, or couple as a tracer");
    if (method == Method::immersed_boundary && !name.is("verlet"))
      name.fail("does not go with an immersed boundary, which moves with the fluid; remove it");
    if (method == Method::tracer && !name.is("verlet") && !name.is("brownian"))
      name.fail("does not go with tracers, which have no inertia; remove it, or use brownian for diffusion");
  }
}

Expression mobility_of(const particles::Integrators& integrators) {
  Expression mobility = static_cast<double>(Mobility::inertial);
  for (const Mobility kind : {Mobility::fixed, Mobility::overdamped}) {
    std::vector<bool> types;
    for (const auto& type : integrators.types) types.push_back(type.mobility == kind);
    mobility = choose(particles::is_of(types), static_cast<double>(kind), mobility);
  }
  return mobility;
}

// By the masks' own formulas where they have them, and otherwise by their cells.
Expression solidity(const lattice::Physics& physics) {
  Expression solid = 0;
  for (std::size_t i = 0; i < physics.masks.size(); ++i) {
    const lattice::Mask& mask = physics.masks[i];
    const bool is_painted = mask.file || mask.is_staircase || lattice::uses_slot(mask.where, lattice::slot::draws);
    const Expression in_cells =
        Expression::call("==", {Expression::variable("element.mask"), static_cast<double>(i + 1)});
    solid = choose(is_painted ? in_cells : mask.where, mask.fluid ? 0 : 1, solid);
  }
  return solid;
}

// The rate for each scalar.
std::vector<Expression> read_secretion(const particles::Physics& physics, const formula::Scope& scope) {
  const std::vector<std::string>& names = physics.configuration().type_names;
  std::vector<Expression> rates;
  for (const Setting& scalar : physics.stage()["lattice"]["scalars"].items()) {
    Expression& total = rates.emplace_back();
    for (const Setting& rate : scalar["secrete"].items()) {
      std::vector<bool> types;
      for (const std::string& name : names) types.push_back(name == rate.name());
      if (!std::ranges::contains(types, true))
        rate.fail("must name a type of particle. " + suggest(rate.name(), names));
      total = choose(particles::is_of(types), rate.expression(scope), total);
    }
  }
  return rates;
}

Expression read_friction(const particles::Immersion& particles, std::size_t stage, const formula::Scope& scope) {
  const Setting setting = particles.physics(stage).stage()["particles"]["coupling"]["friction"];
  const Expression friction = setting.expression(scope);
  const int checked = friction->varies_by_element ? particles.creation().configuration.count() : 1;
  for (int id = 0; id < checked && !friction->varies_in_time; ++id) {
    const particles::HostParticle particle = particles.properties().host_particle(stage, id);
    if (const double value = friction.evaluate({.variables = particle}); !(value >= 0) || !std::isfinite(value))
      setting.fail(fmt::format("cannot be negative or infinite, but it comes to {}", value));
  }
  return friction;
}

// It errs towards yes.
bool may_name(const scenario::Node& node, const std::string& name) {
  return node.text.contains(name) ||
         std::ranges::any_of(node.children, [&](const scenario::Node& child) { return may_name(child, name); });
}

bool steps_may_read(const scenario::Stage& stage, const std::string& name) {
  return may_name(stage["particles"].node(), name) ||
         std::ranges::any_of(stage["lattice"]["scalars"].items(), [&](const Setting& scalar) {
           return scalar["secrete"].is_given() && may_name(scalar["secrete"].node(), name);
         });
}

}  // namespace

Rules::Rules(const particles::Immersion& particles, std::size_t stage, const lattice::Model& fluid, Backend backend)
    : method(read_method(particles.physics(stage).stage(), fluid.method().flows)),
      pushes_fluid(fluid.method().flows && (method == Method::friction || method == Method::immersed_boundary)) {
  const particles::Physics& physics = particles.physics(stage);
  const scenario::Stage& settings = physics.stage();
  const Setting coupling = settings["particles"]["coupling"];
  check_integrators(settings, method);
  const formula::Scope timed = settings.timed_scope(settings.dt());
  formula::Scope scope(&timed);
  scope.set_draws(std::nullopt);
  particles.properties().define_particle(stage, scope);

  const double temperature = coupling["temperature"].is_given() ? coupling["temperature"].number(settings.constants())
                                                                : fluid.physics().temperature;
  if (temperature < 0) coupling["temperature"].fail("cannot be negative");
  const Expression mobility = mobility_of(physics.integrators);
  const Expression inverse_mass = choose(Expression::call("==", {mobility, static_cast<double>(Mobility::fixed)}), 0,
                                         1 / particles.properties().variable(stage, particles::mass_property));
  std::string functions = emitter_.function(
      "traits",
      {mobility, inverse_mass, method == Method::friction ? read_friction(particles, stage, scope) : 0, temperature});
  functions += emitter_.function("solid", {solidity(fluid.physics())});

  particles.properties().user_fields.define(scope);
  std::vector<Expression> secreted = read_secretion(physics, scope);
  secreted.resize(fluid.physics().scalars.size());
  const lattice::Units& units = fluid.method().units;
  for (Expression& amount : secreted) {
    secretes |= !amount.is_zero();
    amount = amount * (units.time * units.density / units.mass(fluid.method().grid.dimensions()));
  }
  if (secretes) functions += emitter_.function("secreted", secreted);
  for (const std::string& name : scalar_names(settings)) steps_read_scalars |= steps_may_read(settings, name);

  if (method == Method::immersed_boundary) points = 4;
  if (coupling["points"].is_given()) points = static_cast<int>(coupling["points"].integer(settings.constants(), 2, 4));
  const scenario::Box& box = fluid.method().grid.box;
  const bool has_faces = std::ranges::contains(std::span(box.periodic).first(box.dimensions), false);
  code_ = fmt::format(
      "struct Rules {{\n  using Real = {};\n  using Delivery = coupling::{};\n"
      "  static constexpr auto method = coupling::Method({});\n  static constexpr int points = {}, number_count = {};\n"
      "  static constexpr bool has_noise = {}, has_faces = {}, is_split = {};\n{}}};\n",
      particles.state().real_name(), backend == Backend::cuda ? "ByAtomics" : "BySlabs", static_cast<int>(method),
      points, emitter_.count(), temperature > 0, has_faces, parallel::is_split(), functions);
}

std::vector<std::byte> Rules::numbers(Int64 step) const {
  std::vector<std::byte> bytes;
  emitter_.append_numbers<double>(bytes, static_cast<double>(step));
  return bytes;
}

}  // namespace sim::coupling
