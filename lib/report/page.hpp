#pragma once

#include <filesystem>
#include <string>

namespace sim::report {

// One HTML page, which needs no other file, about the run or the sweep in a folder.
std::string make_page(const std::filesystem::path& folder);

}  // namespace sim::report
