#pragma once

#include <array>

#include "scenario/option.hpp"

namespace sim::lattice {

constexpr std::array<const char*, 6> face_names{"x-", "x+", "y-", "y+", "z-", "z+"};
constexpr std::array<const char*, 6> collision_names{"auto", "regularized", "bgk", "trt", "mrt", "cumulant"};

scenario::Option options();
// `output.streams`.
scenario::Option stream_options();

}  // namespace sim::lattice
