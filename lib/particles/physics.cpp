#include "particles/physics.hpp"

#include <fmt/core.h>

#include "formula/rewrite.hpp"

namespace sim::particles {
namespace {

double usual_cap(const Pairs& pairs, const scenario::Box& box) {
  const double shortest_side = *std::min_element(box.size.begin(), box.size.begin() + box.dimensions);
  return (pairs.exist() ? std::min(pairs.shortest, shortest_side) : shortest_side / 4) / 25;
}

}  // namespace

Physics::Physics(const scenario::Stage& stage, std::size_t stage_number, const Configuration& configuration,
                 const Properties& properties, bool is_pushed_by_kernels)
    : pairs(stage, stage_number, configuration, properties),
      fields(stage, stage_number, configuration, properties),
      integrators(stage, stage_number, configuration, properties, usual_cap(pairs, *configuration.box)),
      stage_(stage),
      configuration_(configuration) {
  for (const int part : term_parts) bonded_.at(part).emplace(stage, part, configuration, false);
  for (const Integrators::OfType& type : integrators.types) is_moving_.push_back(type.mobility != Mobility::fixed);
  for (const auto& [users, force] : integrators.thermal_forces) fields.add_force(force, is_of(users));
  const scenario::Box& box = *configuration.box;
  // A bath that rescales only some particles pushes the whole.
  const auto has_all = [&](const std::vector<bool>& types) {
    return count_of(types, configuration.census) == configuration.total();
  };
  keeps_momentum_ =
      has_all(is_moving_) && std::ranges::all_of(integrators.baths, has_all, &Integrators::BathFormula::users) &&
      !fields.force && !is_pushed_by_kernels && !configuration.changes.removes && !integrators.has_friction &&
      !integrators.has(Mobility::overdamped) && std::ranges::count(box.periodic, true) == box.dimensions;
}

double Physics::freedoms(const Census& census) const {
  const double moving = count_of(is_moving_, census);
  return configuration_.box->dimensions * (moving - (keeps_momentum_ && moving > 1 ? 1 : 0));
}

void Physics::make_editable(int part) { bonded_.at(part).emplace(stage_, part, configuration_, true); }

Model::Model(const Physics& physics, bool is_double, int detached_parts) : is_double_(is_double) {
  const Integrators& integrators = physics.integrators;
  const Fields& fields = physics.fields;
  std::string functions = laws_.function("mover", integrators.mover);
  int parts = 0;
  for (int part = 0; part < part_count; ++part) {
    if (!physics.has(part)) continue;
    parts |= 1 << part;
    functions += part == pair_part ? laws_.function("pair", physics.pairs.law)
                                   : laws_.function("term", physics.bonded(part).law(), part);
  }
  if (fields.force) functions += fields_.function("field", {fields.force->begin(), fields.force->end()});
  int faces = 0;
  for (int number = 0; number < 6; ++number) {
    faces |= static_cast<int>(fields.faces.at(number)) << (3 * number);
    const Fields::Vector& velocity = fields.wall_velocities.at(number);
    if (fields.faces.at(number) == Face::no_slip)
      functions += fields_.function("wall_velocity", {velocity.begin(), velocity.end()}, number);
  }
  varies_in_time_ = laws_.varies_in_time() || fields_.varies_in_time();

  code_ = fmt::format("struct Model {{\n  using Real = {};\n", is_double ? "double" : "float");
  const auto declare = [&](const char* type, const char* name, auto value) {
    code_ += fmt::format("  static constexpr {} {} = {};\n", type, name, value);
  };
  declare("int", "dimensions", physics.configuration().box->dimensions);
  declare("int", "types", physics.configuration().type_names.size());
  declare("int", "parts", parts);
  declare("int", "detached_parts", detached_parts);
  declare("int", "baths", integrators.baths.size());
  declare("int", "law_numbers", laws_.count());
  declare("int", "field_numbers", fields_.count());
  declare("bool", "pairs_see_motion", physics.pairs.temperature.has_value());
  declare("bool", "pairs_call_library", std::ranges::any_of(physics.pairs.law, formula::calls_library));
  declare("bool", "has_fields", fields.force.has_value());
  declare("bool", "has_labels", physics.configuration().changes.count());
  declare("bool", "is_split", parallel::is_split());
  declare("bool", "has_fixed", integrators.has(Mobility::fixed));
  declare("bool", "has_overdamped", integrators.has(Mobility::overdamped));
  declare("bool", "has_friction", integrators.has_friction);
  declare("bool", "has_noise", integrators.has_noise);
  declare("bool", "has_barostat", integrators.pressure.has_value());
  declare("bool", "caps_moves", integrators.caps_moves);
  code_ += fmt::format(
      "  static constexpr particles::Face face(int number) {{ return particles::Face({} >> (3 * number) & 7); "
      "}}\n{}}};\n",
      faces, functions);
}

const std::vector<std::byte>& Model::numbers(Int64 step) {
  if (!numbers_.empty() && !varies_in_time_) return numbers_;
  numbers_.clear();
  const auto when = static_cast<double>(step);
  fields_.append_numbers<double>(numbers_, when);
  is_double_ ? laws_.append_numbers<double>(numbers_, when) : laws_.append_numbers<float>(numbers_, when);
  numbers_.resize(round_up(numbers_.size(), sizeof(double)));
  return numbers_;
}

}  // namespace sim::particles
