#pragma once

#include <filesystem>

#include "report/markup.hpp"
#include "scenario/node.hpp"

namespace sim::report {

// How the systems ended, how long they lasted, a map over their grid, and the first one's orbits.
void add_ensemble_section(const Element& page, const std::filesystem::path& folder, const scenario::Node& scenario);

}  // namespace sim::report
