#pragma once

#include <map>

#include "run/scenario.hpp"
#include "run/stop.hpp"

namespace sim::run {

struct OutputRequest {
  std::filesystem::path folder;  // empty for the scenario's own
  bool fresh = false;
};

// Runs scenarios one after another. They share its devices, with the kernels loaded there, and its time limit.
class Runner {
 public:
  explicit Runner(const Deadline& deadline) : deadline_(deadline) {}

  Device& device_for(const Scenario& scenario);
  [[nodiscard]] const Deadline& deadline() const { return deadline_; }

  // Runs a scenario into its output folder, going on from what that holds if it can, and tells the user how it went.
  ExitStatus run(const Request& request, const scenario::Node& tree, const OutputRequest& output);

 private:
  Deadline deadline_;
  std::map<std::optional<Backend>, std::unique_ptr<Device>> devices_;
};

}  // namespace sim::run
