#pragma once

#include "ensemble/kernels/method.hpp"

namespace sim::ensemble {

// `base`, moved for a time at the rates that hold at `at`.
template <class Gravity, class Motions>
inline Motions along_slope(const Gravity& gravity, const Motions& base, const Motions& at, double time) {
  const auto accelerations = gravity.accelerations(at);
  return map_own(gravity.team, [&](int k) { return add_scaled(base[k], time, {at[k].velocity, accelerations[k]}); });
}

template <class Gravity>
struct Euler : Method<Gravity, Motion<typename Gravity::T>> {
  void start(const Gravity& /*gravity*/) {}
  void step(const Gravity& gravity, double h, typename Gravity::Mask /*active*/) {
    this->bodies = along_slope(gravity, this->bodies, this->bodies, h);
  }
};

template <class Gravity>
struct Midpoint : Method<Gravity, Motion<typename Gravity::T>> {
  void start(const Gravity& /*gravity*/) {}
  void step(const Gravity& gravity, double h, typename Gravity::Mask /*active*/) {
    this->bodies = along_slope(gravity, this->bodies, along_slope(gravity, this->bodies, this->bodies, h / 2), h);
  }
};

template <class T>
struct AcceleratedBody : Motion<T> {
  Vec<T> acceleration;
};

template <class Gravity>
struct Verlet : Method<Gravity, AcceleratedBody<typename Gravity::T>> {
  void start(const Gravity& gravity) {
    const auto accelerations = gravity.accelerations(this->bodies);
    gravity.team.each([&](int k) { this->bodies[k].acceleration = accelerations[k]; });
  }

  void step(const Gravity& gravity, double h, typename Gravity::Mask /*active*/) {
    const auto half_way = map_own(gravity.team, [&](int k) {
      auto& body = this->bodies[k];
      const auto velocity = add_scaled(body.velocity, h / 2, body.acceleration);
      body.position = add_scaled(body.position, h, velocity);
      // Only relativity reads this estimate.
      body.velocity = add_scaled(body.velocity, h, body.acceleration);
      return velocity;
    });
    start(gravity);
    gravity.team.each(
        [&](int k) { this->bodies[k].velocity = add_scaled(half_way[k], h / 2, this->bodies[k].acceleration); });
  }
};

}  // namespace sim::ensemble
