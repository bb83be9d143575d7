#pragma once

#include "ensemble/kernels/method.hpp"

namespace sim::ensemble {

template <class Real>
struct CashKarpCommon {
  Real proposed_step;
};

// The embedded Runge-Kutta pair of orders 5 and 4 of Cash and Karp (1990).
template <class Gravity>
struct CashKarp : Method<Gravity, Motion<typename Gravity::T>, CashKarpCommon<typename Gravity::Real>> {
  using T = typename Gravity::T;
  using Real = typename Gravity::Real;
  using Mask = typename Gravity::Mask;
  static constexpr bool is_adaptive = true;

  void start(const Gravity& gravity) { this->common.proposed_step = gravity.paced_step(this->bodies); }

  [[nodiscard]] Real next_step(const Gravity& gravity) const {
    // An error estimate cannot see an encounter that falls between its stages.
    return minimum(0.5 * gravity.pace(this->bodies).time_scale, this->common.proposed_step);
  }

  Mask step(const Gravity& gravity, Real h, Mask /*active*/) {
    constexpr int stages = 6;
    // After the stages come the fifth-order weights, and then those less the fourth-order ones.
    constexpr double weights[stages + 2][stages] = {
        {},
        {1.0 / 5},
        {3.0 / 40, 9.0 / 40},
        {3.0 / 10, -9.0 / 10, 6.0 / 5},
        {-11.0 / 54, 5.0 / 2, -70.0 / 27, 35.0 / 27},
        {1631.0 / 55296, 175.0 / 512, 575.0 / 13824, 44275.0 / 110592, 253.0 / 4096},
        {37.0 / 378, 0, 250.0 / 621, 125.0 / 594, 0, 512.0 / 1771},
        {37.0 / 378 - 2825.0 / 27648, 0, 250.0 / 621 - 18575.0 / 48384, 125.0 / 594 - 13525.0 / 55296, -277.0 / 14336,
         512.0 / 1771 - 1.0 / 4}};
    const auto& team = gravity.team;
    Array<typename Gravity::template Own<Motion<T>>, stages> slopes;
    const auto combine = [&](int row, int k) {
      Motion<T> sum{};
      repeat<stages, Gravity::unrolls_stages>([&](int stage) {
        if (stage < row) sum = add_scaled(sum, weights[row][stage], slopes[stage][k]);
      });
      return sum;
    };
    repeat<stages, Gravity::unrolls_stages>([&](int stage) {
      const auto at = map_own(team, [&](int k) { return add_scaled(this->bodies[k], h, combine(stage, k)); });
      const auto accelerations = gravity.accelerations(at);
      team.each([&](int k) { slopes[stage][k] = {at[k].velocity, accelerations[k]}; });
    });

    const Pace<Real> pace = gravity.pace(this->bodies);
    Real worst = splat<Real>(1e-300);
    team.each([&](int k) {
      const Motion<Real> error = plain(combine(stages + 1, k));
      worst = maximum(squared(error.position) + squared(scaled(pace.time_scale, error.velocity)), worst);
    });
    const Real excess = square_root(team.greatest(worst)) * h * pace.inverse_distance / gravity.rules.tolerance;
    const Mask stands = excess <= 1;
    team.each([&](int k) {
      Motion<T>& body = this->bodies[k];
      const Motion<T> next = add_scaled(body, h, combine(stages, k));
      body = {select(stands, next.position, body.position), select(stands, next.velocity, body.velocity)};
    });
    const Real growth = 0.9 / square_root(square_root(excess));
    this->common.proposed_step = h * minimum(maximum(growth, splat<Real>(0.2)), splat<Real>(4));
    return stands;
  }
};

}  // namespace sim::ensemble
