#pragma once

#include <string_view>

namespace sim {

// Of the output folder and every file in it. Raise it with any change that an older reader would misread.
constexpr int output_format_version = 1;

std::string_view version();
// A digest of the sources that this binary was built from.
std::string_view build_id();

}  // namespace sim
