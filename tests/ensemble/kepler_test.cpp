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

// x - sin x, or x - sinh x if `sign` is -1. The series keeps the digits that the difference loses near e = 1.
long double less_sine(long double x, long double sign) {
  long double term = sign * x * x * x / 6;
  long double sum = 0;
  for (int power = 5; power < 99; power += 2) {
    sum += term;
    term *= -sign * x * x / (power * (power - 1));
  }
  return sum;
}

Point at_anomaly(long double e, long double anomaly) {
  const long double sign = e < 1 ? 1 : -1;
  const auto sine_of = [&](long double x) { return e < 1 ? std::sin(x) : std::sinh(x); };
  const long double a = 1 / (1 - e);
  const long double sine = sine_of(anomaly);
  const long double versine = 2 * sign * std::pow(sine_of(anomaly / 2), 2);
  const long double root_a = std::sqrt(std::abs(a));
  const long double spin = std::sqrt(1 + e);
  const long double r = 1 + a * e * versine;
  const auto narrow = [](long double x, long double y) { return Vec<double>{double(x), double(y), 0}; };
  return {root_a * (sine + a * less_sine(anomaly, sign)),
          {narrow(1 - a * versine, root_a * spin * sine), narrow(-root_a * sine / r, spin * (1 - versine) / r)}};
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
    CHECK(worst < 1e-13);
  }
}

TEST_CASE("steps as long as an orbit never take a wild guess for the solution") {
  for (int trial = 0; trial < 300; ++trial) {
    Motion<double> body = at_anomaly(0.9, trial / 50.0).motion;
    for (int step = 0; step < 3000; ++step) drift_on_orbit(body, 1.0, 11.0);
    CHECK(2 / length(body.position) - squared(body.velocity) == doctest::Approx(0.1).epsilon(1e-10));
  }
}

}  // namespace sim::ensemble
