#include "run/scenario.hpp"

#include <fmt/core.h>

#include "core/files.hpp"
#include "core/text.hpp"
#include "run/digests.hpp"
#include "run/fixed_settings.hpp"
#include "run/schema.hpp"
#include "run/stop.hpp"
#include "scenario/input_files.hpp"
#include "scenario/overrides.hpp"
#include "scenario/yaml.hpp"

namespace sim::run {

using scenario::Node;
using scenario::Setting;

namespace {

constexpr std::size_t most_stages = 1000;

std::optional<double> read_checkpoint_period(const Setting& period) {
  if (period.is("false") || period.is("off")) return std::nullopt;
  const std::optional<double> seconds = parse_duration(period.text());
  if (!seconds)
    period.fail(fmt::format("is '{}', but must be a duration such as 30s, 10m or 1h, or false", period.text()));
  return seconds;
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

void reject_idle_settings(const scenario::Stage& stage) {
  if (const scenario::Setting streams = stage["output"]["streams"];
      !stage["lattice"].is_given() && !streams.items().empty())
    streams.fail("are files of a lattice, and there is no 'lattice'; remove them");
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

Scenario::Scenario(const Request& request)
    : Scenario(request, ScenarioFile(request.config, request.sets).tree(request.member)) {}

Scenario::Scenario(Request request, Node tree, const std::optional<EarlierClock>& earlier)
    : request_(std::move(request)), tree_(std::move(tree)) {
  engine_ = &engine_named_by(tree_);
  apply_flags(tree_);

  scenario::resolve_files(tree_, schema(), path().parent_path());
  std::vector<Node> trees = stage_trees();
  inputs_ = {path()};
  for (Node& stage : trees) {
    for (const std::filesystem::path& file : scenario::resolve_files(stage, schema(), path().parent_path())) {
      // The digest has no names, so only the repeats tell the files a, b, a from a, b, b.
      if (&stage == &trees.front() || !std::ranges::contains(inputs_, file)) inputs_.push_back(file);
    }
  }
  timeline_ = plan_timeline(trees, *engine_, earlier);
  for (std::size_t i = 0; i < trees.size(); ++i)
    stages_.emplace_back(std::move(trees[i]), schema()).set_dt(timeline_.stage_dts[i]);
  place_stages(0, 0);
  planned_end_ = time(timeline_.steps());
  std::ranges::for_each(stages_, reject_idle_settings);
  checkpoint_period_ = read_checkpoint_period((*this)["output"]["checkpoint"]);
  if (const Setting directory = (*this)["output"]["directory"];
      directory.is_given() && directory.text().starts_with("~/"))
    directory.fail("starts with '~', which only a shell expands; write the path in full");
  comparison_ = read_comparison(stages_.front());
  digests_ = {settings_digest(tree_), physics_digest(stages_.size()), hash_inputs()};
}

void Scenario::place_stages(std::size_t first, Int64 step) {
  for (std::size_t i = first; i < stages_.size(); step += timeline_.stage_steps[i++]) {
    if (i == 0) continue;
    const scenario::Stage& before = stages_[i - 1];
    if (stages_[i].dt() != before.dt()) {
      stages_[i].set_origin({step, before.time(step)});
    } else if (const auto& origin = before.origin()) {
      stages_[i].set_origin(*origin);
    }
  }
}

double Scenario::time(Int64 step) const {
  return timeline_.end && step == timeline_.steps() ? *timeline_.end : scenario::time_at(stages_, step);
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

std::string Scenario::physics_digest(std::size_t stages) const { return run::physics_digest(tree_, stages); }

std::string Scenario::hash_inputs() const {
  std::string text;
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
  const Abridger abridger(tree_);
  std::vector<Node> trees;
  Node before = tree_;
  for (const Setting& stage : stages) {
    Node after = before;
    if (stage["set"].is_given()) {
      scenario::apply_overrides(after, stage["set"].node().children, schema());
      // A stage may not bring in a second engine.
      engine_named_by(after);
      apply_flags(after);
      if (!trees.empty()) abridger.abridge(after);
      scenario::reject_fixed_changes(before, after, schema(), stage["set"].position());
      carry_over_fixed(before, after);
    }
    before = trees.emplace_back(std::move(after));
    abridger.abridge(before);
  }
  return trees;
}

Setting Scenario::placement(const scenario::Stage& stage, const char* key) const {
  const Setting own = stage["compute"][engine_->name][key];
  return own.is_given() ? own : stage["compute"][key];
}

}  // namespace sim::run
