#pragma once

#include <limits>

#include "formula/expression.hpp"

// Finds what is brief in a formula of time, which is its one variable and has slot 0.
namespace sim::formula {

// Times from 0 to `end`, in order. They crowd, down to `finest` apart, wherever a part of the formula changes sign or
// jumps, so they meet a pulse however brief it is.
std::vector<double> telling_times(const Expression& formula, double end, double finest);

// Of the stretches in which a value goes out and comes back. It is 0 before the start, so a step or a ramp has none.
struct Pulses {
  // The period of an oscillation, or twice a pulse's width at half its height.
  double briefest = std::numeric_limits<double>::infinity();
  // The width of a pulse, over the number of its edges that are jumps.
  double briefest_for_a_jump = std::numeric_limits<double>::infinity();
};

// Those under 1% of the formula's range, or of `scale` if that is more, do not count.
Pulses find_pulses(const Expression& formula, std::span<const double> times, double scale = 0);

}  // namespace sim::formula
