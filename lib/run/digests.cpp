#include "run/digests.hpp"

#include "core/text.hpp"
#include "run/mentioned_names.hpp"
#include "run/schema.hpp"
#include "scenario/yaml.hpp"

namespace sim::run {
namespace {

using scenario::Node;

// Drops the order of declared keys, the names of files, and the options that change no result.
void make_canonical(Node& node, const scenario::Option& option) {
  if (option.kind == scenario::Option::Kind::section) {
    for (const char* key : {"description", "directory", "checkpoint", "compare", "backend", "blocks", "threads",
                            "steps_per_sweep", "layout"})
      node.erase(key);
    std::ranges::sort(node.children, {}, &Node::key);
  }
  if (option.kind == scenario::Option::Kind::file) node.text.clear();
  if (!option.holds_others()) return;
  for (Node& child : node.children) make_canonical(child, *option.child(child.key));
  // Within an engine's section an empty map can switch something on, as `relativity: {}` does.
  if (&option == &schema() || &option == schema().child("compute")) {
    std::erase_if(node.children,
                  [](const Node& child) { return child.kind == Node::Kind::map && child.children.empty(); });
  }
}

// So that the length of a run may be a parameter.
void drop_unused_parameters(Node& tree) {
  const auto parameters = std::ranges::find(tree.children, "parameters", &Node::key);
  if (parameters == tree.children.end()) return;
  // One may have been used only by another that is dropped.
  for (std::size_t dropped = 1; dropped > 0;) {
    const std::set<std::string> used = mentioned_names(tree);
    dropped = std::erase_if(parameters->children, [&](const Node& parameter) { return !used.contains(parameter.key); });
  }
}

}  // namespace

std::string settings_digest(Node tree) {
  make_canonical(tree, schema());
  return hash_text(scenario::write_yaml(tree));
}

std::string physics_digest(Node tree, std::size_t stages) {
  const auto drop_length = [](Node& section) {
    for (const char* key : {"steps", "end", "duration"}) section.erase(key);
  };
  make_canonical(tree, schema());
  tree.erase("expect");
  for (Node& section : tree.children) {
    if (section.key == "time") drop_length(section);
    if (section.key != "stages" || section.children.empty()) continue;
    section.children.resize(std::min(stages, section.children.size()));
    drop_length(section.children.back());
  }
  drop_unused_parameters(tree);
  return settings_digest(std::move(tree));
}

}  // namespace sim::run
