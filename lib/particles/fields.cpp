#include "particles/fields.hpp"

#include <fmt/core.h>

#include "formula/derivative.hpp"
#include "formula/rewrite.hpp"
#include "particles/potentials.hpp"

namespace sim::particles {

using scenario::Setting;

namespace {

void reject_foreign_keys(const Setting& face, Face kind) {
  for (const scenario::Node& key : face.node().children) {
    const Face owner = key.key == "velocity" ? Face::no_slip : Face::potential;
    if (key.key == "type" || owner == kind) continue;
    face[key.key].fail(fmt::format("goes with 'type: {}'", owner == Face::no_slip ? "no_slip" : "potential"));
  }
}

}  // namespace

Expression is_of(const std::vector<bool>& types) {
  Expression condition(std::ranges::contains(types, false) ? 0 : 1, formula::Type::condition);
  for (std::size_t type = 0; type < types.size() && !(condition.is_constant() && !condition.is_zero()); ++type) {
    if (!types[type]) continue;
    const Expression matches = Expression::call("==", {type_variable(), static_cast<double>(type)});
    condition = condition.is_zero() ? matches : Expression::call("or", {condition, matches});
  }
  return condition;
}

Fields::Fields(const scenario::Stage& stage, std::size_t stage_number, const Configuration& configuration,
               const Properties& properties) {
  const scenario::Box& box = *configuration.box;
  const formula::Scope timed = stage.timed_scope(stage.dt());
  formula::Scope scope(&timed);
  properties.define_particle(stage_number, scope);
  properties.user_fields.define(scope);
  properties.define_type_names(scope);
  for (int axis = 0; axis < 3; ++axis)
    scope.define(std::string(scenario::axis_names.at(axis)) + "_unwrapped", "the particle's own",
                 unwrapped_variable(axis));
  scope.explain("chain", "is not known here; copy it to a field, as in 'fields: {molecule: chain}', and use that");
  for (const Setting& entry : stage["particles"]["forces"].items()) {
    const Vector push = scenario::read_vector(entry["force"], box.dimensions, scope);
    const Expression acts = is_of(read_types(entry["types"], configuration.type_names));
    add_force(push, acts);
    for (const Expression& component : push) outside_components.push_back(choose(acts, component, 0));
  }

  for (int number = 0; number < 6; ++number) {
    const int axis = number / 2;
    const Setting face = stage["particles"]["faces"][face_names.at(number)];
    if (axis >= box.dimensions || box.periodic.at(axis)) {
      if (face.is_given())
        face.fail(axis >= box.dimensions ? "names a face along z, but the box is 2-D"
                                         : "names a face of a periodic axis; leave that axis out of box.periodic");
      continue;
    }
    const Face kind = faces.at(number) = face["type"].is("reflect")   ? Face::reflect
                                         : face["type"].is("no_slip") ? Face::no_slip
                                         : face["type"].is("remove")  ? Face::remove
                                                                      : Face::potential;
    if (face.is_given()) reject_foreign_keys(face, kind);
    if (kind == Face::no_slip) {
      wall_velocities.at(number) = scenario::read_vector(face["velocity"], box.dimensions, scope);
      if (!wall_velocities.at(number).at(axis).is_zero())
        face["velocity"].fail("must lie along the face, which cannot move");
    }
    if (kind != Face::potential) continue;

    const double inward = number % 2 == 0 ? 1 : -1;
    const Expression distance =
        inward * (position_variable(axis) - (box.origin.at(axis) + number % 2 * box.size.at(axis)));
    if (face["potential"].is_given() && (face["potential"].is("dpd") || face["potential"].is("table")))
      face["potential"].fail("cannot act from a face; use an 'energy'");
    const PairPotential wall = read_pair_potential(face, stage.constants(), scope, distance);
    const Expression acts = Expression::call("and", {is_of(read_types(face["types"], configuration.type_names)),
                                                     Expression::call("<", {distance, wall.range})});
    Vector push;
    for (int along = 0; along < box.dimensions; ++along)
      push.at(along) = -formula::derivative(wall.potential.energy, position_variable(along));
    add_force(push, acts);
    wall_energy = wall_energy + choose(acts, wall.potential.energy, 0);
  }
}

bool Fields::reads_user_fields() const {
  return force && std::ranges::any_of(*force, [](const Expression& part) { return formula::reads(part, ".field("); });
}

void Fields::add_force(const Vector& added, const Expression& where) {
  if (!force) force.emplace();
  for (int axis = 0; axis < 3; ++axis) force->at(axis) = force->at(axis) + choose(where, added.at(axis), 0);
}

}  // namespace sim::particles
