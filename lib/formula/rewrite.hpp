#pragma once

#include <optional>

#include "formula/expression.hpp"

namespace sim::formula {

// Replaces the outermost parts for which `replacement` gives something.
Expression substitute(const Expression& formula,
                      const std::function<std::optional<Expression>(const Expression&)>& replacement);
Expression substitute(const Expression& formula, const Expression& part, const Expression& replacement);

bool mentions(const Expression& formula, const Expression& part);
// Whether it has a variable whose C++ has this in it.
bool reads(const Expression& formula, std::string_view code);

// Whether each element must call a function of the C library, other than a square root.
bool calls_library(const Expression& formula);

// Whether the two differ in nothing but constants.
bool same_shape(const Expression& a, const Expression& b);
// One formula that equals variants[choices[index]]. The variants must have the same shape. Constants that differ
// between them go into tables.
Expression merge(const std::vector<Expression>& variants, const std::vector<std::size_t>& choices,
                 const Expression& index);

}  // namespace sim::formula
