#pragma once

#include "run/scenario_file.hpp"

namespace sim::run {

// As in `parameters.Re = 100, seed = 2`.
std::string describe_member(const ScenarioFile& file, std::size_t member);

// Makes summary.csv and run.json of a sweep from its members' records.
void summarise_sweep(const ScenarioFile& file, const std::filesystem::path& folder);

}  // namespace sim::run
