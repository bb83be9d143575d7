#pragma once

#include "formula/expression.hpp"

namespace sim::formula {

// Steps and jumps add nothing to it. It is NaN where a logarithm's argument is negative, as the formula itself is.
Expression derivative(const Expression& formula, const Expression& variable);

}  // namespace sim::formula
