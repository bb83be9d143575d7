#include "particles/editors.hpp"

#include <fmt/core.h>

#include "particles/kernels/edited.hpp"

namespace sim::particles {
namespace {

void declare_subject(Program& program, const char* type, const State& state) {
  program.headers.emplace_back("particles/kernels/edited.hpp");
  program.code += fmt::format("using Subject = particles::{}<{}>;\n", type, state.real_name());
}

}  // namespace

void ParticleEditor::declare(Program& program, formula::Emitter& /*emitter*/) const {
  declare_subject(program, "EditedParticle", engine_.world_.state);
}

std::map<std::string, sets::Writable> ParticleEditor::writable() const {
  std::map<std::string, sets::Writable> all = writable_fields(engine_.properties_.user_fields);
  for (int axis = 0; axis < engine_.world_.state.box.dimensions; ++axis) {
    const std::string letter = scenario::axis_names.at(axis);
    all[letter] = writable_position(axis);
    all["v" + letter] = {fmt::format("set_velocity({}, value)", axis)};
  }
  for (int property = 0; property < property_count; ++property) {
    const std::string name = property_names.at(property);
    const std::string setter = fmt::format("set_own({}, value)", engine_.properties_.column(property));
    all[name] = name == "charge" ? sets::Writable{setter} : positive(setter, property != mass_property);
  }
  all["divide()"] = {"set_fate(particles::Fate::divided)"};
  all["remove()"] = {"set_fate(particles::Fate::removed)"};
  return all;
}

sets::Writable ParticleEditor::writable_position(int axis) const {
  const scenario::Box& box = engine_.world_.state.box;
  const bool is_periodic = box.periodic.at(axis);
  const double margin = is_periodic ? 1e6 * box.size.at(axis) : 0;
  const double low = box.origin.at(axis) - margin;
  const double high = box.origin.at(axis) + box.size.at(axis) + margin;
  const auto checked = [=](const Expression& /*before*/, const Expression& after) {
    return choose(Expression::call("==", {Expression::call("clamp", {after, low, high}), after}), after,
                  std::numeric_limits<double>::quiet_NaN());
  };
  return {
      fmt::format("set_position({}, value)", axis), checked,
      is_periodic ? "within a million lengths of the box" : "inside the box, which is not periodic along that axis"};
}

void ParticleEditor::extend(formula::Abilities& abilities, formula::Scope& /*own*/, formula::Scope& others) const {
  abilities.longest_reach = engine_.world_.state.longest_reach();
  abilities.can_divide = true;
  others.define("r", "the distance to it", Expression::variable("element.distance()"));
  for (int axis = 0; axis < 3; ++axis) {
    others.define(std::string("d") + scenario::axis_names.at(axis), "the way to it",
                  Expression::variable(fmt::format("element.gap[{}]", axis)));
  }
}

void ParticleEditor::expect(const formula::Procedure& procedure) {
  const auto assigns = [&](const char* name) { return procedure.assigns(name); };
  reach_ = procedure.reach;
  engine_.world_.neighbours.expect_searches(reach_, every_);
  changes_positions_ = std::ranges::any_of(scenario::axis_names, assigns);
  changes_properties_ = std::ranges::any_of(property_names, assigns);
  changes_motion_ =
      changes_more_than(engine_.properties_.user_fields, procedure) || physics_.fields.reads_user_fields();
  sets_velocities_ = std::ranges::any_of(std::array{"vx", "vy", "vz"}, assigns);
  changes_count_ = assigns("divide()") || assigns("remove()");
  const sets::UserFields& fields = engine_.properties_.user_fields;
  needs_two_passes_ =
      procedure.others > 0 && (changes_more_than(fields, procedure) || looks_at_changed(fields, procedure));
  reads_motion_ = procedure.reads(".velocity(") || procedure.reads(".force(");
}

std::vector<std::byte> ParticleEditor::begin() {
  // Closing the step costs as much as taking it.
  if (reads_motion_ || settles()) engine_.measure(pair_part);
  if (reach_ > 0) engine_.world_.refresh(reads_motion_ ? Ghosts::measures : Ghosts::everything);
  return bytes_of(engine_.viewpoint_.neighbourhood(physics_.pairs, reach_));
}

void ParticleEditor::finish() {
  State& state = engine_.world_.state;
  if (settles()) engine_.adopt_level_velocities();
  if (changes_motion_) engine_.is_measured_ = {};
  if (changes_positions_ || changes_count_) state.fetch_status();
  if (state.status.events.divisions != 0 || state.status.events.removals != 0) return engine_.change_population();
  // Another device is sent the properties only with new lists.
  const bool must_send = changes_properties_ && !engine_.stepper().can_batch();
  if ((changes_positions_ && state.status.halt != never) || must_send) return engine_.world_.rebuild();
  if (changes_properties_) engine_.world_.refresh(Ghosts::properties);
}

void TermEditor::declare(Program& program, formula::Emitter& /*emitter*/) const {
  declare_subject(program, "EditedTerm", engine_.world_.state);
}

// Those that all the kinds have. Each kind may hold one in another column.
std::map<std::string, sets::Writable> TermEditor::writable() const {
  const std::vector<std::string>& kinds = physics_.configuration().terms.at(part_).kind_names;
  const Bonded& bonded = physics_.bonded(part_);
  const auto is_over = [&](const std::string& name) { return std::ranges::contains(sets_, name, &sets::Set::name); };
  std::map<std::string, sets::Writable> all;
  for (const auto& [name, value] : bonded.coefficients()) {
    std::string column;
    bool is_shared = true;
    for (int kind = 0; kind < std::ssize(kinds); ++kind) {
      if (!is_over(part_names.at(part_)) && !is_over(kinds[kind])) continue;
      is_shared &= bonded.column(kind, name) >= 0;
      column += fmt::format("element.kind() == {} ? {} : ", kind, bonded.column(kind, name));
    }
    if (is_shared) all[name] = {fmt::format("set_coefficient({}0, value)", column)};
  }
  return all;
}

std::vector<std::byte> TermEditor::begin() {
  engine_.settle();
  return sets_.front().elements->arguments();
}

void TermEditor::finish() {
  engine_.is_measured_ = {};
  ++engine_.world_.terms.at(part_).edits;
  // That sends other ranks their copies again.
  if (World& world = engine_.world_; world.state.is_split) world.neighbours.rebuild(world.links(), true);
}

}  // namespace sim::particles
