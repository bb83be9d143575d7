#pragma once

#include <filesystem>

#include "device/backends.hpp"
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
};

// A scenario file with its overrides applied, cut into stages, and with its clock settled.
class Scenario {
 public:
  explicit Scenario(Request request);
  Scenario(const Scenario&) = delete;
  Scenario& operator=(const Scenario&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return request_.config; }
  // The scenario's own file, and then all that it names.
  [[nodiscard]] const std::vector<std::filesystem::path>& inputs() const { return inputs_; }
  [[nodiscard]] const EngineKind& engine() const { return *engine_; }
  [[nodiscard]] const Timeline& timeline() const { return timeline_; }
  [[nodiscard]] scenario::Stages& stages() { return stages_; }
  // A key as it stands when the run begins.
  scenario::Setting operator[](std::string_view key) const { return stages_.front()[key]; }

  [[nodiscard]] DeviceRequest device_request() const;
  [[nodiscard]] std::vector<LaunchRequest> launch_requests() const;
  [[nodiscard]] sets::PartRequest part_request(std::size_t stage, const std::string& part) const;
  [[nodiscard]] std::filesystem::path output_folder() const;

  [[nodiscard]] std::string yaml() const;
  // The same for two scenarios that would write the same results.
  [[nodiscard]] const std::string& digest() const { return digest_; }

 private:
  [[nodiscard]] std::string compute_digest() const;
  void apply_flags(scenario::Node& tree) const;
  [[nodiscard]] std::vector<scenario::Node> stage_trees() const;
  [[nodiscard]] scenario::Setting placement(const scenario::Stage& stage, const char* key) const;

  Request request_;
  scenario::Node tree_;
  const EngineKind* engine_ = nullptr;
  std::vector<std::filesystem::path> inputs_;
  std::string digest_;
  Timeline timeline_;
  scenario::Stages stages_;
};

}  // namespace sim::run
