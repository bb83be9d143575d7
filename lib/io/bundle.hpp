#pragma once

#include <filesystem>
#include <vector>

namespace sim::io {

// Writes a run's files into one new, compressed HDF5 file. Each becomes a group or, if it is plain text, a dataset,
// under the name that it had.
void write_bundle(const std::vector<std::filesystem::path>& files, const std::filesystem::path& destination);

}  // namespace sim::io
