#pragma once

#include <array>

#include "scenario/stage.hpp"

namespace sim::scenario {

constexpr std::array<const char*, 3> axis_names{"x", "y", "z"};

struct Box {
  int dimensions = 3;
  std::array<double, 3> size{};
  std::array<double, 3> origin{};
  std::array<bool, 3> periodic{};

  bool operator==(const Box&) const = default;
};

Option box_options();
Box read_box(const Stage& stage);

// A vector's components, with 0 for z in 2-D, where z may be left out.
std::array<formula::Expression, 3> read_vector(const Setting& vector, int dimensions, const formula::Scope& scope);

}  // namespace sim::scenario
