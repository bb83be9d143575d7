#pragma once

#include <filesystem>
#include <string>
#include <vector>

// Reads what an output folder holds.
namespace sim::run {

// Throws an InputError unless it is the folder of a run or of a sweep.
void require_run(const std::filesystem::path& folder);

// Whether it only shows another file to ParaView.
bool is_view(const std::filesystem::path& file);
bool is_table(const std::filesystem::path& file);
// The names of its tables and snapshot files, in order.
std::vector<std::string> data_files(const std::filesystem::path& folder);

// For the user to read.
std::string describe_run(const std::filesystem::path& folder);

}  // namespace sim::run
