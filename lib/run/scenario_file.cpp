#include "run/scenario_file.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "run/digests.hpp"
#include "run/schema.hpp"
#include "scenario/overrides.hpp"
#include "scenario/validation.hpp"
#include "scenario/yaml.hpp"

namespace sim::run {

using scenario::Node;

scenario::Option sweep_options() {
  return scenario::declare::overrides("sweep",
                                      "Dotted paths, each with a list of values. Every combination is run, the last "
                                      "path fastest, into the folders `0`, `1`... See [sweeps](batch.md#sweeps).")
      .fixed();
}

ScenarioFile::ScenarioFile(const std::filesystem::path& path, const std::vector<std::string>& sets)
    : tree_(scenario::read_yaml_file(path)) {
  scenario::validate(tree_, schema());
  std::vector<Node> overrides;
  for (const std::string& assignment : sets)
    overrides.push_back(scenario::parse_override(assignment, "--set " + assignment));
  scenario::apply_overrides(tree_, overrides, schema());
  if (const Node* sweep = tree_.find("sweep")) sweep_ = *sweep;
  tree_.erase("sweep");
  if (!sweep_.children.empty()) read_sweep(overrides);
}

void ScenarioFile::read_sweep(const std::vector<Node>& overrides) {
  constexpr std::size_t most_members = 100'000;
  members_ = 1;
  for (Node& axis : sweep_.children) {
    if (axis.kind != Node::Kind::list || axis.children.empty())
      throw InputError(axis.position, fmt::format("'sweep.{}' must be a list of values, as in [1, 2]", axis.key));
    const std::string path = lower_case(axis.key);
    if (path.starts_with("sweep") || path == "output" || path == "output.directory")
      throw InputError(axis.key_position, fmt::format("a sweep cannot vary '{}'; remove it", axis.key));
    // Flags beat the file.
    for (const Node& flag : overrides) {
      if (flag.key == axis.key) axis.children = {flag};
    }
    members_ *= axis.children.size();
    if (members_ > most_members)
      throw InputError(axis.position, fmt::format("this makes more than {} members; use fewer values", most_members));
  }
}

std::vector<std::optional<std::size_t>> ScenarioFile::select(std::optional<std::size_t> asked) const {
  if (asked || members_ == 0) return {asked};
  std::vector<std::optional<std::size_t>> all;
  for (std::size_t member = 0; member < members_; ++member) all.emplace_back(member);
  return all;
}

std::vector<Node> ScenarioFile::choices(std::size_t member) const {
  std::vector<Node> chosen;
  std::size_t stride = members_;
  for (const Node& axis : sweep_.children) {
    stride /= axis.children.size();
    Node& choice = chosen.emplace_back(axis.children[member / stride % axis.children.size()]);
    choice.key = axis.key;
    choice.key_position = axis.key_position;
  }
  return chosen;
}

Node ScenarioFile::tree(std::optional<std::size_t> member) const {
  if (members_ == 0 && member)
    throw InputError("--member picks one member of a sweep, but the scenario has no 'sweep'");
  if (members_ == 0) return tree_;
  if (member.value_or(members_) >= members_) {
    throw InputError(
        sweep_.key_position,
        fmt::format("this sweep has {} members; choose one with --member, from 0 to {}", members_, members_ - 1));
  }
  Node tree = tree_;
  scenario::apply_overrides(tree, choices(*member), schema());
  return tree;
}

std::string ScenarioFile::sweep_digest() const {
  std::string text = physics_digest(tree_, 1);
  for (const Node& axis : sweep_.children) text += " " + axis.key;
  return hash_text(text);
}

}  // namespace sim::run
