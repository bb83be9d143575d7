#pragma once

#include "run/scenario.hpp"

namespace sim::run {

struct OutputRequest {
  std::filesystem::path folder;  // empty for the scenario's own
  bool fresh = false;
};

// Runs a scenario into its output folder, and tells the user how it went.
ExitStatus run_scenario(const Request& request, const OutputRequest& output);

}  // namespace sim::run
