#include <doctest/doctest.h>

#include <cmath>

#include "ensemble/collocation_tables.hpp"

namespace sim::ensemble {
namespace {

// How far a step is from the exact change in velocity, for an acceleration of t^power.
double quadrature_error(const Collocation& table, int stages, int power) {
  double sum = 0;
  for (int stage = 0; stage < stages; ++stage)
    sum += table.velocity[stages][stage] * std::pow(table.nodes[stage], power);
  return std::abs(sum - 1.0 / (power + 1));
}

}  // namespace

TEST_CASE("Gauss-Radau is of order 15, and Gauss-Legendre of order 6") {
  for (int power = 1; power < 15; ++power) CHECK(quadrature_error(gauss_radau_table(), 7, power) < 2e-16);
  CHECK(quadrature_error(gauss_radau_table(), 7, 15) > 1e-10);
  for (int power = 1; power < 6; ++power) CHECK(quadrature_error(gauss_legendre_table(), 3, power) < 2e-16);
  CHECK(quadrature_error(gauss_legendre_table(), 3, 6) > 1e-4);
}

}  // namespace sim::ensemble
