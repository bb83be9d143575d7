#pragma once

#include <map>

#include "particles/properties.hpp"

namespace sim::particles {

// One entry's energy, as a formula of its part's coordinate.
struct Potential {
  Expression energy;
  std::vector<std::pair<std::string, Expression>> coefficients;
  std::optional<Expression> range;  // beyond which it is zero by its own definition
  bool is_dissipative = false;

  [[nodiscard]] const Expression& coefficient(std::string_view name) const;
};

// May put something else, such as each term's own value, in the place of a coefficient.
using CoefficientHook = std::function<Expression(const scenario::Setting&, const Expression&)>;

// `scope` is what coefficients can see; an `energy` sees the coordinate too.
Potential read_potential(const scenario::Setting& entry, int part, const formula::Scope& scope,
                         const Expression& coordinate, const CoefficientHook& hook = {});

// A pair's energy up to its cutoff, which is also the most that `range` can be.
struct PairPotential {
  Potential potential;
  double cutoff;
  Expression range;
};

PairPotential read_pair_potential(const scenario::Setting& entry, const formula::Scope& constants,
                                  const formula::Scope& scope, const Expression& distance);

// A temperature that falls stops at 0. A ramp that is meant to end there can pass it by a rounding.
Expression never_negative(const Expression& temperature);

// `potential`, `energy` and every coefficient of a part.
std::vector<scenario::Option> potential_options(int part);

// A Markdown table of every potential's formula.
std::string potentials_manual();

}  // namespace sim::particles
