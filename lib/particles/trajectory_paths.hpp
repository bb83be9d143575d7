#pragma once

#include <fmt/core.h>

#include "particles/configuration.hpp"

namespace sim::particles::trajectory_paths {

const std::string file_name = "particles.h5md";
const std::string group = "particles/trajectory/";
// What H5MD has no place for.
const std::string own_group = "parameters";
const std::string bond_rows_path = own_group + "/bond_rows";
const std::string line_offsets_path = own_group + "/line_offsets";
const std::string vertex_offsets_path = own_group + "/vertex_offsets";

inline std::string kinds_path(int part) { return fmt::format("{}/{}_kinds", own_group, part_names.at(part)); }
inline std::string members_path(int part) { return fmt::format("connectivity/{}", part_names.at(part)); }

}  // namespace sim::particles::trajectory_paths
