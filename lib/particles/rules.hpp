#pragma once

#include "particles/properties.hpp"

namespace sim::particles {

// Formulas that hold where some measure is below a limit.
struct Rule {
  std::vector<Expression> values;
  Expression limit = 1;
};

// The sum of the rules that hold in the case numbered `index`. `cases` lists each case's places in `rules`.
//
// Rules that differ only in their constants are worked out once, with the constants looked up. So fifty Lennard-Jones
// entries cost little more than one.
std::vector<Expression> sum_rules(const std::vector<Rule>& rules, const std::vector<std::vector<std::size_t>>& cases,
                                  const Expression& index, const Expression& measure = 0);

}  // namespace sim::particles
