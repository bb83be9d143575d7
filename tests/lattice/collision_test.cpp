#include <doctest/doctest.h>

#include <random>

#include "lattice/kernels/cumulant.hpp"
#include "lattice/kernels/regularized.hpp"
#include "lattice/kernels/two_rates.hpp"

namespace sim::lattice {
namespace {

// The sum of w + f, times the velocity's components along the axes listed.
template <class S>
double raw_moment(const Populations<S, double>& f, std::initializer_list<int> axes) {
  double sum = 0;
  for (int i = 0; i < S::size; ++i) {
    double term = S::weight(i) + f[i];
    for (const int axis : axes) term *= S::c(i, axis);
    sum += term;
  }
  return sum;
}

doctest::Approx nearly(double value) { return doctest::Approx(value).epsilon(1e-14); }

}  // namespace

TEST_CASE_TEMPLATE("weights have the moments of a Maxwell distribution", S, Stencil<2, 9>, Stencil<3, 19>,
                   Stencil<3, 27>) {
  const Populations<S, double> rest{};
  const int last = S::dimensions - 1;
  CHECK(raw_moment<S>(rest, {}) == nearly(1));
  CHECK(raw_moment<S>(rest, {last}) == nearly(0));
  CHECK(raw_moment<S>(rest, {last, last}) == nearly(1.0 / 3));
  CHECK(raw_moment<S>(rest, {0, 0, last, last}) == nearly(1.0 / 9));

  double mass = 0;
  double momentum = 0;
  for (int i = 0; i < S::size; ++i) {
    mass += static_cast<float>(S::template mass_share<float>(i));
    momentum +=
        static_cast<double>(static_cast<float>(S::template momentum_share<float>(i))) * S::c(i, last) * S::c(i, last);
  }
  CHECK(mass == 1);
  CHECK(momentum == 1);
}

TEST_CASE_TEMPLATE("collisions keep mass, add the force, and relax shear stress as Guo's scheme says", S, Stencil<2, 9>,
                   Stencil<3, 19>, Stencil<3, 27>) {
  constexpr int D = S::dimensions;
  constexpr double rate = 1.3;
  std::mt19937 source(2);
  std::uniform_real_distribution<double> small(-0.01, 0.01);
  Populations<S, double> f{};
  Array<double, D> acceleration{};
  for (double& value : f.items) value = small(source);
  for (double& value : acceleration.items) value = small(source);

  const auto moments = moments_of<S>(f);
  const auto flow = Flow<D, double, true>::of(moments, acceleration);
  const double density = raw_moment<S>(f, {});
  const auto velocity = [&](int a) { return raw_moment<S>(f, {a}) / density + acceleration[a] / 2; };
  for (const auto& g : {collide_regularized<S>(moments, flow, rate), collide_two_rates<S>(f, flow, rate, 0.7),
                        collide_many_rates<S>(f, moments, flow, rate, 0.7), collide_cumulant<S>(moments, flow, rate)}) {
    CHECK(raw_moment<S>(g, {}) == nearly(density));
    for (int a = 0; a < D; ++a) {
      const int b = (a + 1) % D;
      CHECK(raw_moment<S>(g, {a}) == nearly(raw_moment<S>(f, {a}) + density * acceleration[a]));
      const double forcing = (1 - rate / 2) * density * (velocity(a) * acceleration[b] + velocity(b) * acceleration[a]);
      CHECK(raw_moment<S>(g, {a, b}) ==
            nearly((1 - rate) * raw_moment<S>(f, {a, b}) + rate * density * velocity(a) * velocity(b) + forcing));
    }
  }
}

TEST_CASE_TEMPLATE("a regularized equilibrium has Maxwell's third moments", S, Stencil<2, 9>, Stencil<3, 19>,
                   Stencil<3, 27>) {
  constexpr int D = S::dimensions;
  Flow<D, double, false> flow{.excess_density = 0.02};
  for (int a = 0; a < D; ++a) {
    flow.velocity[a] = 0.05 * (a + 1);
    flow.momentum[a] = 1.02 * flow.velocity[a];
  }
  const auto f = expand<S, 1>(flow, Tensor<D, double>{}, 0.0);
  for (int a = 0; a < D; ++a) {
    const int b = (a + 1) % D;
    CHECK(raw_moment<S>(f, {a, a, b}) == nearly(flow.momentum[b] * (1.0 / 3 + flow.velocity[a] * flow.velocity[a])));
  }
  if constexpr (S::size == 27) CHECK(raw_moment<S>(f, {0, 1, 2}) == nearly(1.02 * 0.05 * 0.1 * 0.15));
}

TEST_CASE("the cumulant collision leaves no cumulant above the second") {
  using S = Stencil<3, 27>;
  std::mt19937 source(5);
  Populations<S, double> f{};
  for (double& value : f.items) value = std::uniform_real_distribution(-0.01, 0.02)(source);
  const auto moments = moments_of<S>(f);
  const auto flow = Flow<3, double, false>::of(moments, {});
  const auto g = collide_cumulant<S>(moments, flow, 1.7);
  const auto central = [&](std::initializer_list<int> axes) {
    double sum = 0;
    for (int i = 0; i < S::size; ++i) {
      double term = S::weight(i) + g[i];
      for (const int axis : axes) term *= S::c(i, axis) - flow.velocity[axis];
      sum += term;
    }
    return sum / flow.inertia;
  };
  CHECK(central({0, 0, 1}) == nearly(0));
  CHECK(central({0, 1, 2}) == nearly(0));
  CHECK(central({0, 0, 1, 1, 2}) == nearly(0));
  CHECK(central({0, 0, 2, 2}) == nearly(central({0, 0}) * central({2, 2}) + 2 * central({0, 2}) * central({0, 2})));
  CHECK(central({0, 1, 1, 2}) == nearly(central({1, 1}) * central({0, 2}) + 2 * central({0, 1}) * central({1, 2})));
}

}  // namespace sim::lattice
