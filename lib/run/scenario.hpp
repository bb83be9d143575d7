#pragma once

#include <filesystem>

#include "device/backends.hpp"
#include "run/comparison.hpp"
#include "run/scenario_file.hpp"
#include "run/timeline.hpp"

namespace sim::run {

// What the command line says about a scenario. Empty strings were not given.
struct Request {
  std::filesystem::path config;
  std::vector<std::string> sets;
  std::string backend;
  std::string blocks;
  std::string threads;
  std::optional<int> device;
  int cpu_threads = 0;
  std::optional<std::size_t> member;
};

struct Digests {
  std::string settings;
  std::string physics;
  std::string inputs;  // of the files' contents

  bool operator==(const Digests&) const = default;
};

// A scenario file with its overrides applied, cut into stages, and with its clock settled.
class Scenario {
 public:
  explicit Scenario(const Request& request);
  // `tree` is from the request's ScenarioFile.
  Scenario(Request request, scenario::Node tree, const std::optional<EarlierClock>& earlier = {});
  Scenario(const Scenario&) = delete;
  Scenario& operator=(const Scenario&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return request_.config; }
  // The scenario's own file, and then all that it names.
  [[nodiscard]] const std::vector<std::filesystem::path>& inputs() const { return inputs_; }
  [[nodiscard]] const EngineKind& engine() const { return *engine_; }
  [[nodiscard]] const Timeline& timeline() const { return timeline_; }
  [[nodiscard]] scenario::Stages& stages() { return stages_; }
  // From this stage on, moves the clocks to a start at `step`. An `until` may have made that earlier than planned.
  void place_stages(std::size_t first, Int64 step);
  [[nodiscard]] double time(Int64 step) const;
  [[nodiscard]] double planned_end() const { return planned_end_; }
  // A key as it stands when the run begins.
  scenario::Setting operator[](std::string_view key) const { return stages_.front()[key]; }

  [[nodiscard]] DeviceRequest device_request() const;
  [[nodiscard]] std::vector<LaunchRequest> launch_requests() const;
  [[nodiscard]] sets::PartRequest part_request(std::size_t stage, const std::string& part) const;
  [[nodiscard]] std::filesystem::path output_folder() const;
  // In seconds. Nothing if checkpoints are off.
  [[nodiscard]] std::optional<double> checkpoint_period() const { return checkpoint_period_; }
  [[nodiscard]] const Comparison& comparison() const { return comparison_; }

  [[nodiscard]] std::string yaml() const;
  // The same for two scenarios that would write the same results.
  [[nodiscard]] const Digests& digests() const { return digests_; }
  // As it would be if the scenario had only this many stages.
  [[nodiscard]] std::string physics_digest(std::size_t stages) const;

 private:
  [[nodiscard]] std::string hash_inputs() const;
  void apply_flags(scenario::Node& tree) const;
  [[nodiscard]] std::vector<scenario::Node> stage_trees() const;
  [[nodiscard]] scenario::Setting placement(const scenario::Stage& stage, const char* key) const;

  Request request_;
  scenario::Node tree_;
  const EngineKind* engine_ = nullptr;
  std::vector<std::filesystem::path> inputs_;
  Digests digests_;
  std::optional<double> checkpoint_period_;
  Comparison comparison_;
  Timeline timeline_;
  scenario::Stages stages_;
  double planned_end_ = 0;
};

}  // namespace sim::run
