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

  // In 2-D, the area.
  [[nodiscard]] double volume() const { return size[0] * size[1] * (dimensions == 3 ? size[2] : 1); }
  bool operator==(const Box&) const = default;
};

Option box_options();
// What the scenario leaves out is taken from the box that an input file `brought`.
Box read_box(const Stage& stage, const std::optional<Box>& brought = std::nullopt);

// A vector's components, with 0 for z in 2-D, where z may be left out.
std::array<formula::Expression, 3> read_vector(const Setting& vector, int dimensions, const formula::Scope& scope);

}  // namespace sim::scenario
