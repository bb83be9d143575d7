#pragma once

#include <filesystem>

#include "scenario/option.hpp"

namespace sim::scenario {

// Makes each file that a validated tree names absolute, taking it as relative to `folder`, and returns them all.
// One that does not exist is an error.
std::vector<std::filesystem::path> resolve_files(Node& root, const Option& schema, const std::filesystem::path& folder);

}  // namespace sim::scenario
