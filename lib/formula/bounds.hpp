#pragma once

#include <limits>
#include <map>

#include "formula/expression.hpp"

namespace sim::formula {

// What a formula can come to, unless it is NaN.
struct Bounds {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

// `known` has the bounds of some variables, by slot. The result may be wider than the truth, but never narrower.
Bounds bounds_of(const Expression& formula, const std::map<int, Bounds>& known);

}  // namespace sim::formula
