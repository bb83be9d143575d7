#include "run/series.hpp"

#include <doctest/doctest.h>

#include <cmath>
#include <numbers>

#include "run/timeline.hpp"

namespace sim::run {

TEST_CASE("a series reduces to its textbook statistics") {
  const std::vector<Sample> line{{0, 5}, {1, 3}, {2, 1}, {5, -5}};
  CHECK(reduce_series("last", line) == -5);
  CHECK(reduce_series("min", line) == -5);
  CHECK(reduce_series("max", line) == 5);
  CHECK(reduce_series("mean", line) == 1);
  CHECK(reduce_series("std", line) == doctest::Approx(std::sqrt(14)));
  CHECK(reduce_series("slope", line) == doctest::Approx(-2));
  CHECK(std::isnan(reduce_series("frequency", line)));
  CHECK(std::isnan(reduce_series("mean", {})));
  CHECK(std::isnan(reduce_series("max", {{0, 1}, {1, std::nan("")}, {2, 3}})));
}

TEST_CASE("the frequency is that of the main swing, not of its ripples") {
  std::vector<Sample> samples;
  for (int i = 0; i < 4000; ++i) {
    const double phase = 2 * std::numbers::pi * 0.37 * 0.01 * i;
    samples.push_back({0.01 * i, 3 + std::sin(phase) + 0.15 * std::sin(23 * phase)});
  }
  CHECK(reduce_series("frequency", samples) == doctest::Approx(0.37).epsilon(1e-3));
}

TEST_CASE("a cadence is due at the multiples of its stride") {
  const Cadence cadence(7);
  for (Int64 step = 1; step < 50; ++step) {
    CHECK(cadence.is_due(step) == (step % 7 == 0));
    CHECK(cadence.next_after(step) == step / 7 * 7 + 7);
  }
}

}  // namespace sim::run
