#pragma once

#include "formula/expression.hpp"

namespace sim::formula {

// The same formulas of `length`, in terms of its square. Products of its powers are multiplied out, so that their
// coefficients are left to the host, and no root is taken if all powers are even. Sums are never multiplied together,
// since that would lose digits.
std::vector<Expression> in_terms_of_square(const std::vector<Expression>& formulas, const Expression& length,
                                           const Expression& square);

}  // namespace sim::formula
