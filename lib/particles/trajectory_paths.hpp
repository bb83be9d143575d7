#pragma once

#include <fmt/core.h>

#include "particles/configuration.hpp"

namespace sim::particles::trajectory_paths {

const std::string file_name = "particles.h5md";
const std::string group = "particles/trajectory/";
// What H5MD has no place for.
const std::string own_group = "parameters";

inline std::string kinds_path(int part) { return fmt::format("{}/{}_kinds", own_group, part_names.at(part)); }
inline std::string members_path(int part) { return fmt::format("connectivity/{}", part_names.at(part)); }

}  // namespace sim::particles::trajectory_paths
