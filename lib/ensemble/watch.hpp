#pragma once

#include "ensemble/kernels/arguments.hpp"
#include "ensemble/roster.hpp"

namespace sim::ensemble {

// The monitors of one stage.
struct Watch {
  Watch(const scenario::Stage& stage, const Roster& roster, double duration);

  Monitors monitors{};  // but for the samples, which the device is yet to get
  std::vector<double> sample_times;
  formula::Expression formulas;  // a bit for each that holds
  bool has_formulas = false;

  // Whether any monitor looks inside a step.
  [[nodiscard]] bool looks_within() const;
  [[nodiscard]] std::string describe(const Roster& roster) const;
};

}  // namespace sim::ensemble
