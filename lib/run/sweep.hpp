#pragma once

#include "run/run.hpp"

namespace sim::run {

// Runs every member in turn, or the one that the request names, and keeps the sweep's summary up to date.
ExitStatus run_sweep(Runner& runner, const ScenarioFile& file, const Request& request, const OutputRequest& output);

// As in `parameters.Re = 100, seed = 2`.
std::string describe_member(const ScenarioFile& file, std::size_t member);

}  // namespace sim::run
