#pragma once

#include "run/run.hpp"

namespace sim::run {

// Runs every member, or the one that the request names, and keeps the sweep's summary up to date.
ExitStatus run_sweep(Runner& runner, const ScenarioFile& file, Request request, const OutputRequest& output);

}  // namespace sim::run
