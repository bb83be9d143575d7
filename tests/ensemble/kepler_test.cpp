#include "ensemble/kernels/kepler.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <random>

namespace sim::ensemble {
namespace {

// On the conic with pericentre 1 about a unit mass, from the classical anomaly, in extended precision.
struct Point {
  long double time;
  Motion<double> motion;
};

Point at_anomaly(long double e, long double anomaly) {
  const long double a = 1 / (1 - e);
  const long double sine = e < 1 ? std::sin(anomaly) : std::sinh(anomaly);
  const long double cosine = e < 1 ? std::cos(anomaly) : std::cosh(anomaly);
  const long double root_a = std::sqrt(std::abs(a));
  const long double spin = std::sqrt(1 + e);
  const long double r = a * (1 - e * cosine);
  const auto narrow = [](long double x, long double y) { return Vec<double>{double(x), double(y), 0}; };
  return {a * root_a * (anomaly - e * sine),
          {narrow(a * (cosine - e), root_a * spin * sine), narrow(-root_a * sine / r, spin * cosine / r)}};
}

}  // namespace

TEST_CASE("the Kepler solver converges from anywhere to anywhere on any conic") {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> unit(-1, 1);
  for (const double e : {0.0, 0.5, 0.99, 1 - 1e-6, 1 + 1e-6, 1.01, 3.0, 1e4}) {
    double worst = 0;
    for (int trial = 0; trial < 5000; ++trial) {
      // A start much farther out would not pin down the pericentre in double precision.
      const double start = unit(random) * std::min(3.0, 10 * std::sqrt(std::abs(1 - e)));
      const Point from = at_anomaly(e, start);
      const Point to = at_anomaly(e, start + unit(random) * std::pow(10, 3 * unit(random) - 2));
      Motion<double> moved = from.motion;
      const auto time = static_cast<double>(to.time - from.time);
      drift_on_orbit(moved, 1.0, time);
      // Near e = 1, rounding the start changes a by 1e-16 a^2, and the place in step with the time.
      const double scale = length(from.motion.position) + length(to.motion.position) +
                           std::abs(time) * length(to.motion.velocity) / std::min(std::abs(1 - e), 1.0);
      worst = maximum(length(moved.position - to.motion.position) / scale, worst);
    }
    CAPTURE(e);
    CHECK(worst < 1e-12);
  }
}

}  // namespace sim::ensemble
