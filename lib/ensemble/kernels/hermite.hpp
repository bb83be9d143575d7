#pragma once

#include "ensemble/kernels/method.hpp"

namespace sim::ensemble {

template <class T>
struct HermiteBody : Motion<T> {
  Vec<T> acceleration;
  Vec<T> jerk;
};

// Fourth order, with the time-symmetric corrector of Kokubo, Yoshinaga and Makino (1998), applied twice.
template <class Gravity>
struct Hermite : Method<Gravity, HermiteBody<typename Gravity::T>> {
  using T = typename Gravity::T;

  void start(const Gravity& gravity) {
    const auto found = gravity.accelerations_and_jerks(this->bodies);
    gravity.team.each([&](int k) {
      this->bodies[k].acceleration = found[k].acceleration;
      this->bodies[k].jerk = found[k].jerk;
    });
  }

  template <class Step>
  void step(const Gravity& gravity, Step h, typename Gravity::Mask /*active*/) {
    const Step half = 0.5 * h;
    const Step third = h * (1.0 / 3);
    const Step twelfth = h * h * (1.0 / 12);
    // The corrector's terms from the start of the step.
    const auto known = map_own(gravity.team, [&](int k) {
      HermiteBody<T>& body = this->bodies[k];
      const Motion<T> terms{add_scaled(add_scaled(body.position, half, body.velocity), twelfth, body.acceleration),
                            add_scaled(add_scaled(body.velocity, half, body.acceleration), twelfth, body.jerk)};
      body.position = add_scaled(body.position, h,
                                 add_scaled(body.velocity, half, add_scaled(body.acceleration, third, body.jerk)));
      body.velocity = add_scaled(body.velocity, h, add_scaled(body.acceleration, half, body.jerk));
      return terms;
    });
    repeat<2, false>([&](int) {
      start(gravity);
      gravity.team.each([&](int k) {
        HermiteBody<T>& body = this->bodies[k];
        body.velocity = add_scaled(add_scaled(known[k].velocity, half, body.acceleration), -twelfth, body.jerk);
        body.position = add_scaled(add_scaled(known[k].position, half, body.velocity), -twelfth, body.acceleration);
      });
    });
  }
};

template <class Gravity>
struct HermiteAdaptive : Hermite<Gravity> {
  using Real = typename Gravity::Real;
  using Mask = typename Gravity::Mask;
  static constexpr bool is_adaptive = true;

  [[nodiscard]] Real next_step(const Gravity& gravity) const { return gravity.paced_step(this->bodies); }

  Mask step(const Gravity& gravity, Real h, Mask active) {
    Hermite<Gravity>::step(gravity, h, active);
    return active;
  }
};

}  // namespace sim::ensemble
