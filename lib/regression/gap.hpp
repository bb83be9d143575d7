#pragma once

#include <cmath>
#include <limits>

#include "run/comparison.hpp"

namespace sim::regression {

// The worst difference between two runs of numbers, gathered a pair at a time. NaN equals only NaN.
struct Gap {
  static constexpr double endless = std::numeric_limits<double>::infinity();

  bool is_exact = false;  // counts and ids get no tolerance
  double size = 0;
  double scale = 0;  // the largest finite magnitude
  std::size_t values = 0;
  std::size_t differing = 0;
  // Of the worst pair.
  std::size_t place = 0;
  double first = 0;
  double second = 0;

  // Returns whether this pair is the worst so far.
  bool add(double a, double b) {
    ++values;
    for (const double magnitude : {std::abs(a), std::abs(b)}) {
      if (magnitude > scale && magnitude < endless) scale = magnitude;
    }
    if (a == b || (std::isnan(a) && std::isnan(b))) return false;
    ++differing;
    const double difference = std::isnan(a - b) ? endless : std::abs(a - b);
    if (difference <= size) return false;
    size = difference;
    place = values - 1;
    first = a;
    second = b;
    return true;
  }

  [[nodiscard]] bool exceeds(const run::Comparison& allowed) const {
    return size > (is_exact ? 0 : allowed.absolute + allowed.tolerance * scale);
  }
};

}  // namespace sim::regression
