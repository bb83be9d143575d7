#pragma once

#include <array>

#include "scenario/option.hpp"
#include "scenario/setting.hpp"

namespace sim::io {

// Where a surface goes: it is scaled, turned about the origin, and then moved.
struct Placement {
  using Point = std::array<double, 3>;

  double scale = 1;
  Point axis{};  // of length 1
  double cosine = 1;
  double sine = 0;
  Point translation{};

  [[nodiscard]] Point operator()(const Point& point) const;
  bool operator==(const Placement&) const = default;
};

// Adds `scale`, `rotate` and `translate`.
std::vector<scenario::Option> with_placement(std::vector<scenario::Option> keys);
Placement read_placement(const scenario::Setting& section, const formula::Scope& constants);

Placement::Point read_point(const scenario::Setting& point, int dimensions, const formula::Scope& constants);

}  // namespace sim::io
