#include "core/kernels/single_math.hpp"

#include <doctest/doctest.h>

#include <bit>
#include <cmath>
#include <limits>
#include <vector>

namespace sim {
namespace {

using Floats = Vector<float, 4>;

// Over floats of every size and sign, in units of the last place, less some multiple of the square.
template <class Own, class Exact>
double worst_error(Own own, Exact exact, double excused_by_square = 0) {
  constexpr double least = std::numeric_limits<float>::min();
  constexpr float infinity = std::numeric_limits<float>::infinity();
  std::vector<float> arguments{0, -0.0F, infinity, -infinity};
  for (UInt64 bits = 0; bits >> 32 == 0; bits += 9973)
    arguments.push_back(std::bit_cast<float>(static_cast<UInt32>(bits)));
  double worst = 0;
  for (const float x : arguments) {
    if (std::fpclassify(x) == FP_SUBNORMAL) continue;
    const double expected = exact(x);
    const float found = own(splat<Floats>(x))[0];
    if (found == static_cast<float>(expected) || (std::isnan(found) && std::isnan(expected))) continue;
    const double error =
        std::abs(found - expected) / std::ldexp(1, std::ilogb(std::max(std::abs(expected), least)) - 23);
    if (std::isnan(error)) return infinity;
    worst = std::max(worst, error - excused_by_square * std::min(x * x, 100.0F));
  }
  return worst;
}

}  // namespace

TEST_CASE("The functions for vectors of floats agree with the C library's in double") {
  CHECK(worst_error(single::exp<Floats>, [](double x) { return std::exp(x); }) < 1.5);
  CHECK(worst_error(single::log<Floats>, [](double x) { return std::log(x); }) < 1.5);
  // Kernels have a fused multiply-add, with which they make up for the rounding of the square. This test may not.
  const bool is_fused =
      multiply_add(splat<Floats>(1 + 0x1p-13F), splat<Floats>(1 - 0x1p-13F), splat<Floats>(-1))[0] != 0;
  CHECK(worst_error(single::erfc<Floats>, [](double x) { return std::erfc(x); }, is_fused ? 0 : 1) < 5);
}

}  // namespace sim
