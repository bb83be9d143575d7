#pragma once

#include "scenario/stage.hpp"

namespace sim::run {

// How closely two runs must agree.
struct Comparison {
  double tolerance = 0;  // as a share of the largest magnitude in the dataset or column
  double absolute = 0;   // allowed on top of that
  std::vector<std::string> only;
};

scenario::Option compare_options();
Comparison read_comparison(const scenario::Stage& stage);

}  // namespace sim::run
