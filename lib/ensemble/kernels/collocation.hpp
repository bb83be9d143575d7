#pragma once

#include "ensemble/kernels/low_order.hpp"

namespace sim::ensemble {

template <class T, int Stages>
struct CollocationBody : AcceleratedBody<T> {
  Motion<T> carry;                // what rounding has dropped from the motion
  Array<Vec<T>, Stages> changes;  // of the acceleration, from the step's start to each node
};

// An implicit Runge-Kutta step. Sweeps over the nodes settle the accelerations there, starting from a forecast.
template <class Gravity, int Stages, class Common>
struct CollocationMethod : Method<Gravity, CollocationBody<typename Gravity::T, Stages>, Common> {
  using T = typename Gravity::T;
  using Real = typename Gravity::Real;
  using Mask = typename Gravity::Mask;
  using Body = CollocationBody<T, Stages>;

  void start(const Gravity& gravity) { find_accelerations(gravity); }

 protected:
  static Vec<T> weighted(const Collocation::Row& weights, const Body& body) {
    Vec<T> sum{};
    repeat<Stages>([&](int stage) { sum = add_scaled(sum, weights[stage], body.changes[stage]); });
    return sum;
  }

  // `settled` is the relative change in a sweep after which another would change nothing.
  template <class Step>
  void solve(const Gravity& gravity, Step h, Mask unsettled, double settled) {
    constexpr int most_sweeps = 30;
    const auto& team = gravity.team;
    Real strongest{};
    team.each([&](int k) { strongest = maximum(squared(plain(this->bodies[k].acceleration)), strongest); });
    const Real enough = settled * settled * team.greatest(strongest);

    Real last_change = splat<Real>(never);
    for (int sweep = 0; sweep < most_sweeps && team.any(unsettled); ++sweep) {
      const Real change = team.greatest(take_sweep(gravity, h, unsettled));
      unsettled = unsettled && change > enough && change < last_change;
      if (sweep > 0) last_change = change;
    }

    team.each([&](int k) {
      Body& body = this->bodies[k];
      const Motion<T> old = body;
      const Motion<T> move = displacement(gravity.rules.collocation, body, Stages, 1, h);
      static_cast<Motion<T>&>(body) = old + move;
      body.carry = move - (body - old);
    });
    find_accelerations(gravity);
  }

 private:
  void find_accelerations(const Gravity& gravity) {
    const auto carries = map_own(gravity.team, [&](int k) { return this->bodies[k].carry; });
    const auto found = gravity.accelerations(this->bodies, carries);
    gravity.team.each([&](int k) { this->bodies[k].acceleration = found[k]; });
  }

  template <class Step>
  static Motion<T> displacement(const Collocation& table, const Body& body, int row, double node, Step h) {
    const Vec<T> curve = add_scaled(weighted(table.position[row], body), node * node / 2, body.acceleration);
    const Vec<T> gain = add_scaled(weighted(table.velocity[row], body), node, body.acceleration);
    return {add_scaled(add_scaled(body.carry.position, h * h, curve), h * node, body.velocity),
            add_scaled(body.carry.velocity, h, gain)};
  }

  // Returns the greatest squared change at the last node.
  template <class Step>
  Real take_sweep(const Gravity& gravity, Step h, Mask unsettled) {
    const Collocation& table = gravity.rules.collocation;
    Real greatest{};
    repeat<Stages, Gravity::unrolls_stages>([&](int stage) {
      const auto shift = [&](int k) { return displacement(table, this->bodies[k], stage, table.nodes[stage], h); };
      const auto found = gravity.accelerations(this->bodies, map_own(gravity.team, shift));
      gravity.team.each([&](int k) {
        Vec<T>& change = this->bodies[k].changes[stage];
        const Vec<T> next = found[k] - this->bodies[k].acceleration;
        if (stage == Stages - 1) greatest = maximum(squared(plain(next - change)), greatest);
        change = select(unsettled, next, change);
      });
    });
    return greatest;
  }
};

// Three stages: of sixth order, and symplectic. The table's forecast takes one step's changes to the next's.
template <class Gravity>
struct GaussLegendre : CollocationMethod<Gravity, 3, NothingInCommon<typename Gravity::Real>> {
  void step(const Gravity& gravity, double h, typename Gravity::Mask active) {
    gravity.team.each([&](int k) {
      const auto old = this->bodies[k];
      repeat<3>([&](int stage) {
        this->bodies[k].changes[stage] = this->weighted(gravity.rules.collocation.forecast[stage], old);
      });
    });
    this->solve(gravity, h, active, 1e-15);
  }
};

template <class Real>
struct GaussRadauCommon {
  Real last_step;  // 0 before the first
};

// Everhart's method of order 15, with the compensated sums of Rein and Spiegel's IAS15 (2015). The table's forecast
// takes the changes to the coefficients of their polynomial about the step's end.
template <class Gravity>
struct GaussRadau : CollocationMethod<Gravity, 7, GaussRadauCommon<typename Gravity::Real>> {
  using T = typename Gravity::T;
  using Real = typename Gravity::Real;
  using Mask = typename Gravity::Mask;
  static constexpr bool is_adaptive = true;

  [[nodiscard]] Real next_step(const Gravity& gravity) const { return gravity.paced_step(this->bodies); }

  Mask step(const Gravity& gravity, Real h, Mask active) {
    const Collocation& table = gravity.rules.collocation;
    const Real growth = select(h < 4 * this->common.last_step, h / this->common.last_step, Real{});
    gravity.team.each([&](int k) {
      auto& body = this->bodies[k];
      Array<Vec<T>, 7> coefficients;
      repeat<7, Gravity::unrolls_stages>(
          [&](int power) { coefficients[power] = this->weighted(table.forecast[power], body); });
      repeat<7, Gravity::unrolls_stages>([&](int stage) {
        const Real ahead = growth * table.nodes[stage];
        Vec<T> sum = coefficients[6];
        repeat<6>([&](int i) { sum = add_scaled(coefficients[5 - i], ahead, sum); });
        body.changes[stage] = scaled(ahead, sum);
      });
    });
    this->common.last_step = h;
    this->solve(gravity, h, active, 1e-12);
    return active;
  }
};

}  // namespace sim::ensemble
