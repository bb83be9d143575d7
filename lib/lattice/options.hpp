#pragma once

#include <array>

#include "scenario/option.hpp"

namespace sim::lattice {

constexpr std::array<const char*, 6> face_names{"x-", "x+", "y-", "y+", "z-", "z+"};

scenario::Option options();
// `output.streams`.
scenario::Option stream_options();

}  // namespace sim::lattice
