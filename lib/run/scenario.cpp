#include "run/scenario.hpp"

#include <fmt/core.h>

#include "core/files.hpp"
#include "core/text.hpp"
#include "run/schema.hpp"
#include "scenario/input_files.hpp"
#include "scenario/overrides.hpp"
#include "scenario/validation.hpp"
#include "scenario/yaml.hpp"

namespace sim::run {

using scenario::Node;
using scenario::Setting;

namespace {

constexpr std::size_t most_stages = 1000;

// Drops the order of declared keys, the names of files, and the options that change no result.
void make_canonical(Node& node, const scenario::Option& option) {
  if (option.kind == scenario::Option::Kind::section) {
    for (const char* key : {"description", "directory", "backend", "blocks", "threads", "steps_per_sweep", "layout"})
      node.erase(key);
    std::ranges::sort(node.children, {}, &Node::key);
  }
  if (option.kind == scenario::Option::Kind::file) node.text.clear();
  if (!option.holds_others()) return;
  for (Node& child : node.children) make_canonical(child, *option.child(child.key));
  if (option.kind == scenario::Option::Kind::section) {
    std::erase_if(node.children,
                  [](const Node& child) { return child.kind == Node::Kind::map && child.children.empty(); });
  }
}

std::optional<Backend> read_backend(const Setting& backend) {
  if (backend.is("auto")) return std::nullopt;
  return backend.is("cpu") ? Backend::cpu : Backend::cuda;
}

LaunchRequest read_launch(const Setting& blocks, const Setting& threads, const scenario::Stage& stage) {
  const auto read = [&](const Setting& count, Int64 most) -> Int64 {
    if (count.is("auto")) return 0;
    if (const double asked = count.number(stage.constants()); asked < 1 || asked > static_cast<double>(most)) {
      count.fail(fmt::format("is {}, but the device's limits are 1 to {} blocks of 1 to {} threads", asked, most_blocks,
                             most_threads));
    }
    return count.integer(stage.constants(), 1, most);
  };
  return {read(blocks, most_blocks), static_cast<int>(read(threads, most_threads))};
}

void reject_idle_placements(const scenario::Stage& stage) {
  for (const EngineKind& kind : engine_kinds()) {
    if (stage[kind.name].is_given()) continue;
    std::vector<std::string> keys = kind.parts;
    keys.push_back(kind.name);
    for (const std::string& key : keys) {
      if (stage["compute"][key].is_given())
        stage["compute"][key].fail(fmt::format("has nothing to place, since there is no '{}'; remove it", kind.name));
    }
  }
}

}  // namespace

Scenario::Scenario(Request request) : request_(std::move(request)), tree_(scenario::read_yaml_file(request_.config)) {
  scenario::validate(tree_, schema());
  std::vector<Node> overrides;
  for (const std::string& assignment : request_.sets)
    overrides.push_back(scenario::parse_override(assignment, "--set " + assignment));
  scenario::apply_overrides(tree_, overrides, schema());
  engine_ = &engine_named_by(tree_);
  apply_flags(tree_);

  scenario::resolve_files(tree_, schema(), path().parent_path());
  std::vector<Node> trees = stage_trees();
  inputs_ = {path()};
  for (Node& tree : trees) {
    for (const std::filesystem::path& file : scenario::resolve_files(tree, schema(), path().parent_path())) {
      if (std::ranges::find(inputs_, file) == inputs_.end()) inputs_.push_back(file);
    }
  }
  timeline_ = plan_timeline(trees, *engine_);
  for (Node& tree : trees) stages_.emplace_back(std::move(tree), schema()).set_dt(timeline_.dt);
  std::ranges::for_each(stages_, reject_idle_placements);
  digest_ = compute_digest();
}

DeviceRequest Scenario::device_request() const {
  return {read_backend(placement(stages_.front(), "backend")), request_.device, request_.cpu_threads};
}

std::vector<LaunchRequest> Scenario::launch_requests() const {
  std::vector<LaunchRequest> requests;
  for (const scenario::Stage& stage : stages_)
    requests.push_back(read_launch(placement(stage, "blocks"), placement(stage, "threads"), stage));
  return requests;
}

sets::PartRequest Scenario::part_request(std::size_t stage, const std::string& part) const {
  const Setting own = stages_[stage]["compute"][part];
  return {read_backend(own["backend"]), read_launch(own["blocks"], own["threads"], stages_[stage])};
}

std::filesystem::path Scenario::output_folder() const {
  const Setting directory = (*this)["output"]["directory"];
  return directory.is_given() ? path().parent_path() / directory.text() : "out" / path().stem();
}

std::string Scenario::yaml() const { return scenario::write_yaml(tree_); }

std::string Scenario::compute_digest() const {
  Node canonical = tree_;
  make_canonical(canonical, schema());
  std::string text = scenario::write_yaml(canonical);
  for (const std::filesystem::path& input : std::span(inputs_).subspan(1)) {
    text += hash_file(std::filesystem::is_directory(input) ? input / "run.json" : input);
  }
  return hash_text(text);
}

void Scenario::apply_flags(Node& tree) const {
  for (const auto& [key, value] :
       {std::pair{"backend", request_.backend}, {"blocks", request_.blocks}, {"threads", request_.threads}}) {
    if (value.empty()) continue;
    const bool engine_has_own = Setting(tree, schema())["compute"][engine_->name][key].is_given();
    const std::string assignment =
        fmt::format("compute.{}{}={}", engine_has_own ? engine_->name + "." : "", key, value);
    scenario::apply_overrides(tree, {scenario::parse_override(assignment, fmt::format("--{} {}", key, value))},
                              schema());
  }
}

std::vector<Node> Scenario::stage_trees() const {
  const std::vector<Setting> stages = Setting(tree_, schema())["stages"].items();
  if (stages.empty()) return {tree_};
  if (stages.size() > most_stages)
    stages[most_stages].fail(fmt::format("is one stage too many; the most is {}", most_stages));
  std::vector<Node> trees;
  for (const Setting& stage : stages) {
    const Node& before = trees.empty() ? tree_ : trees.back();
    Node after = before;
    if (stage["set"].is_given()) {
      scenario::apply_overrides(after, stage["set"].node().children, schema());
      // A stage may not bring in a second engine.
      engine_named_by(after);
      apply_flags(after);
      scenario::reject_fixed_changes(before, after, schema(), stage["set"].position());
    }
    trees.push_back(std::move(after));
  }
  return trees;
}

Setting Scenario::placement(const scenario::Stage& stage, const char* key) const {
  const Setting own = stage["compute"][engine_->name][key];
  return own.is_given() ? own : stage["compute"][key];
}

}  // namespace sim::run
