#pragma once

#include <span>
#include <string_view>

#include "ensemble/kernels/arguments.hpp"
#include "scenario/stage.hpp"

namespace sim::ensemble {

struct MethodKind {
  std::string_view name;
  std::string_view type;
  std::string_view header;
  int vectors;          // that it keeps for each body
  double energy_limit;  // the default
  // Only for an adaptive method: the default, and the step for a tolerance in units of the shortest time scale.
  double tolerance = 0;
  double (*step_factor)(double tolerance) = nullptr;
  Collocation (*collocation)() = nullptr;
  bool is_keplerian = false;  // it follows orbits about the star exactly

  [[nodiscard]] bool is_adaptive() const { return step_factor != nullptr; }
};

std::span<const MethodKind> methods();
const MethodKind& method_of(const scenario::Stage& stage);

}  // namespace sim::ensemble
