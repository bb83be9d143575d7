#include "coupling/sides.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "particles/medium.hpp"

namespace sim::coupling {
namespace {

using scenario::Node;
using scenario::Setting;

void set_text(Node& node, const std::string& text) {
  node.kind = Node::Kind::scalar;
  node.text = text;
}

bool names_one_of(const Setting& section, const std::string& name) {
  return section.is_given() && section.node().find(name) != nullptr;
}

// The fields that the particles are given.
std::vector<std::string> added_fields(const scenario::Stage& stage) {
  std::vector<std::string> names = scalar_names(stage);
  if (has_membranes(stage)) names.append_range(membrane_fields);
  return names;
}

bool is_saved_by_particles(const scenario::Stage& stage, const std::string& name) {
  const Setting particles = stage["particles"];
  const std::vector<std::string> built_in{"position", "image", "velocity", "force", "mass", "radius", "charge"};
  return std::ranges::contains(built_in, lower_case(name)) || std::ranges::contains(added_fields(stage), name) ||
         names_one_of(particles["fields"], name) || names_one_of(particles["species"], name);
}

// A name that neither has goes to the lattice, which says so.
bool is_saved_by_fluid(const scenario::Stage& stage, const std::string& name) {
  return !is_saved_by_particles(stage, name) || lower_case(name) == "velocity" ||
         std::ranges::contains(scalar_names(stage), name) || names_one_of(stage["lattice"]["fields"], name);
}

void keep_saved(Node& tree, const scenario::Stage& stage, bool (*is_kept)(const scenario::Stage&, const std::string&)) {
  if (!stage["output"]["save"].is_given() || !stage["lattice"].is_given()) return;
  std::erase_if(tree.entry("output").entry("save").children,
                [&](const Node& name) { return !is_kept(stage, name.text); });
}

// Of the masks that a formula alone describes.
std::string outside_solids(const scenario::Stage& stage) {
  std::string solid;
  for (const Setting& mask : stage["lattice"]["masks"].items()) {
    if (mask["stl"].is_given() || mask["voxels"].is_given() || mask["image"].is_given()) continue;
    const bool is_fluid = mask["type"].is("fluid") || mask["type"].is("porous");
    const std::string where = "(" + mask["where"].text() + ")";
    if (!solid.empty())
      solid = is_fluid ? fmt::format("({}) and not {}", solid, where) : fmt::format("{} or {}", solid, where);
    if (solid.empty() && !is_fluid) solid = where;
  }
  return solid.empty() ? "" : "not (" + solid + ")";
}

void keep_random_in_fluid(Node& particles, const scenario::Stage& stage) {
  const std::string condition = outside_solids(stage);
  if (condition.empty() || particles.find("create") == nullptr) return;
  for (Node& entry : particles.entry("create").children) {
    if (entry.find("random") != nullptr && entry.find("where") == nullptr) set_text(entry.entry("where"), condition);
  }
}

Node particle_tree(const scenario::Stage& stage, const scenario::Stage& first) {
  Node tree = stage.tree();
  keep_saved(tree, first, is_saved_by_particles);
  Node& particles = tree.entry("particles");
  keep_random_in_fluid(particles, stage);
  for (const std::string& name : added_fields(first)) {
    for (const char* section : {"fields", "species"}) {
      if (names_one_of(stage["particles"][section], name))
        stage["particles"][section][name].fail("has the name of a scalar or of a membrane's result; choose another");
    }
    set_text(particles.entry("fields").entry(name), "0");
  }
  if (has_membranes(first)) {
    Node& force = particles.entry("forces").entry("of membranes").entry("force");
    force.kind = Node::Kind::list;
    for (int axis = 0; axis < 3; ++axis)
      set_text(force.children.emplace_back(Node{.position = force.position}), membrane_fields.at(axis));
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

Sides::Sides(const scenario::Stages& whole, const scenario::Option& schema)
    : substeps(particles::read_substeps(whole.front())), whole_(whole) {
  for (const scenario::Stage& stage : whole) {
    if (stage["lattice"].is_given()) fluid.emplace_back(fluid_tree(stage, whole.front()), schema).set_dt(stage.dt());
    particles.emplace_back(particle_tree(stage, whole.front()), schema).set_dt(stage.dt() / substeps);
    reject_parameters_of_step(stage, particles.back());
    begin_stage(particles.size() - 1);
  }
}

void Sides::begin_stage(std::size_t stage) {
  const auto first_step = whole_[stage].first_step();
  if (!fluid.empty()) fluid[stage].begin_at(first_step);
  particles[stage].begin_at(first_step * substeps);
  if (const auto& origin = whole_[stage].origin()) particles[stage].set_origin({origin->step * substeps, origin->time});
}

Node fluid_tree(const scenario::Stage& stage, const scenario::Stage& first) {
  Node tree = stage.tree();
  keep_saved(tree, first, is_saved_by_fluid);
  if (Node& output = tree.entry("output"); output.find("save") != nullptr && output.find("save")->children.empty())
    output.erase("save");
  const Setting temperature = stage["particles"]["coupling"]["temperature"];
  if (!temperature.is_given() || !stage["lattice"]["flow"].flag()) return tree;
  if (stage["lattice"]["temperature"].is_given()) temperature.fail("says the same as lattice.temperature; keep one");
  tree.entry("lattice").entry("temperature") = temperature.node();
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
