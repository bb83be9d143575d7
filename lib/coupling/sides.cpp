#include "coupling/sides.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace sim::coupling {
namespace {

using scenario::Node;
using scenario::Setting;

// The entry of a map, which is made if it is not there.
Node& entry_of(Node& map, const std::string& key) {
  map.kind = Node::Kind::map;
  const auto found = std::ranges::find(map.children, key, &Node::key);
  if (found != map.children.end()) return *found;
  return map.children.emplace_back(Node{.position = map.position, .key = key, .key_position = map.position});
}

Node scalar_node(const std::string& text, const Position& position) {
  return {.kind = Node::Kind::scalar, .position = position, .key_position = position, .text = text};
}

bool names_one_of(const Setting& section, const std::string& name) {
  return section.is_given() && section.node().find(name) != nullptr;
}

bool is_among(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::count(names, name) > 0;
}

// The fields that the particles are given.
std::vector<std::string> added_fields(const scenario::Stage& stage) {
  std::vector<std::string> names = scalar_names(stage);
  if (has_membranes(stage)) names.insert(names.end(), membrane_fields.begin(), membrane_fields.end());
  return names;
}

bool is_saved_by_particles(const scenario::Stage& stage, const std::string& name) {
  const Setting particles = stage["particles"];
  return is_among({"position", "image", "velocity", "force", "mass", "radius", "charge"}, lower_case(name)) ||
         is_among(added_fields(stage), name) || names_one_of(particles["fields"], name) ||
         names_one_of(particles["species"], name);
}

// A name that neither has goes to the lattice, which says so.
bool is_saved_by_fluid(const scenario::Stage& stage, const std::string& name) {
  return !is_saved_by_particles(stage, name) || lower_case(name) == "velocity" || is_among(scalar_names(stage), name) ||
         names_one_of(stage["lattice"]["fields"], name);
}

void keep_saved(Node& tree, const scenario::Stage& stage, bool (*is_kept)(const scenario::Stage&, const std::string&)) {
  if (!stage["output"]["save"].is_given() || !stage["lattice"].is_given()) return;
  std::erase_if(entry_of(entry_of(tree, "output"), "save").children,
                [&](const Node& name) { return !is_kept(stage, name.text); });
}

Node particle_tree(const scenario::Stage& stage) {
  Node tree = stage.tree();
  keep_saved(tree, stage, is_saved_by_particles);
  Node& particles = entry_of(tree, "particles");
  for (const std::string& name : added_fields(stage)) {
    for (const char* section : {"fields", "species"}) {
      if (names_one_of(stage["particles"][section], name))
        stage["particles"][section][name].fail("has the name of a scalar or of a membrane's result; choose another");
    }
    Node& field = entry_of(entry_of(particles, "fields"), name);
    field = scalar_node("0", field.position);
    field.key = name;
  }
  if (has_membranes(stage)) {
    Node& force = entry_of(entry_of(entry_of(particles, "forces"), "of membranes"), "force");
    force.kind = Node::Kind::list;
    for (int axis = 0; axis < 3; ++axis)
      force.children.push_back(scalar_node(membrane_fields.at(axis), force.position));
  }
  return tree;
}

void reject_parameters_of_step(const scenario::Stage& whole, const scenario::Stage& divided) {
  for (const Setting& parameter : whole["parameters"].items()) {
    if (parameter.number(whole.constants()) != parameter.number(divided.constants()))
      parameter.fail(
          "uses dt, which 'substeps' makes differ between the fluid and the particles; use a parameter for it");
  }
}

}  // namespace

Sides::Sides(const scenario::Stages& whole, const scenario::Option& schema) : whole_(whole) {
  constexpr int most_substeps = 10000;
  const scenario::Stage& first = whole.front();
  substeps = static_cast<int>(first["particles"]["coupling"]["substeps"].integer(first.constants(), 1, most_substeps));
  for (const scenario::Stage& stage : whole) {
    if (first["lattice"].is_given()) fluid.emplace_back(fluid_tree(stage), schema).set_dt(stage.dt());
    particles.emplace_back(particle_tree(stage), schema).set_dt(stage.dt() / substeps);
    reject_parameters_of_step(stage, particles.back());
  }
}

void Sides::begin_stage(std::size_t stage) {
  const auto first_step = static_cast<std::int64_t>(-whole_[stage].timed_scope(1).look_up("stage_time", {}).evaluate());
  if (!fluid.empty()) fluid[stage].begin_at(first_step);
  particles[stage].begin_at(first_step * substeps);
}

Node fluid_tree(const scenario::Stage& stage) {
  Node tree = stage.tree();
  keep_saved(tree, stage, is_saved_by_fluid);
  if (Node& output = entry_of(tree, "output"); output.find("save") != nullptr && output.find("save")->children.empty())
    output.erase("save");
  const Setting temperature = stage["particles"]["coupling"]["temperature"];
  if (!temperature.is_given() || !stage["lattice"]["flow"].flag()) return tree;
  if (stage["lattice"]["temperature"].is_given()) temperature.fail("says the same as lattice.temperature; keep one");
  entry_of(entry_of(tree, "lattice"), "temperature") = temperature.node();
  return tree;
}

std::vector<std::string> scalar_names(const scenario::Stage& stage) {
  std::vector<std::string> names;
  for (const Setting& scalar : stage["lattice"]["scalars"].items()) names.push_back(scalar.name());
  if (stage["lattice"]["two_phase"].is_given()) names.emplace_back("phase");
  return names;
}

bool has_membranes(const scenario::Stage& stage) {
  return std::ranges::any_of(stage["particles"]["create"].items(),
                             [](const Setting& entry) { return entry["membrane"].is_given(); });
}

}  // namespace sim::coupling
