#pragma once

#include "ensemble/kernels/kepler.hpp"
#include "ensemble/kernels/low_order.hpp"

namespace sim::ensemble {

template <class T>
struct WisdomHolmanCommon {
  Vec<T> recoil;  // the planets' momentum over the star's mass, which is the opposite of the star's velocity
};

// Positions are relative to the star and velocities to the barycentre. The splitting is that of Hernandez and Dehnen
// (2017), which is exact for two bodies and does not depend on the planets' order. The star is not a member.
template <class Gravity>
struct WisdomHolman : Method<Gravity, AcceleratedBody<typename Gravity::T>, WisdomHolmanCommon<typename Gravity::T>> {
  using T = typename Gravity::T;
  using Real = typename Gravity::Real;

  void start(const Gravity& gravity) {
    find_recoil(gravity);
    find_accelerations(gravity);
  }

  void step(const Gravity& gravity, double h, typename Gravity::Mask /*active*/) {
    kick(gravity, h / 2);
    jump(gravity, h / 2);
    gravity.team.each([&](int k) {
      // The star's answer to this planet alone is the same as a faster clock and a lighter star.
      const Real speed_up = 1 + share_of(gravity, k);
      drift_on_orbit<T, Real>(this->bodies[k], gravity.star.star_mass * inverse(speed_up), h * speed_up);
    });
    find_recoil(gravity);
    jump(gravity, h / 2);
    find_accelerations(gravity);
    kick(gravity, h / 2);
  }

  [[nodiscard]] auto from_star(const Gravity& gravity) const {
    return map_own(gravity.team, [&](int k) {
      return Motion<T>{this->bodies[k].position, this->bodies[k].velocity + this->common.recoil};
    });
  }

 private:
  static Real share_of(const Gravity& gravity, int k) { return gravity.mass[k] * inverse(gravity.star.star_mass); }

  void find_recoil(const Gravity& gravity) {
    this->common.recoil = weighted_sum(
        gravity.team, [&](int k) { return share_of(gravity, k); }, [&](int k) { return this->bodies[k].velocity; });
  }

  void find_accelerations(const Gravity& gravity) {
    const auto mutual = gravity.mutual(this->bodies);
    const auto relative = from_star(gravity);
    gravity.team.each([&](int k) {
      Vec<T>& acceleration = this->bodies[k].acceleration = mutual[k];
      if constexpr (Gravity::has_corrections)
        acceleration = add_scaled(acceleration, gravity.star.star_mass, gravity.correction(k, relative[k]));
    });
  }

  void kick(const Gravity& gravity, double time) {
    gravity.team.each([&](int k) {
      this->bodies[k].velocity = add_scaled(this->bodies[k].velocity, time, this->bodies[k].acceleration);
    });
    // Forces among the planets leave their momentum as it is.
    if constexpr (Gravity::has_corrections) find_recoil(gravity);
  }

  // Each planet sees the star move in answer to the others.
  void jump(const Gravity& gravity, double time) {
    gravity.team.each([&](int k) {
      const Vec<T> others = add_scaled(this->common.recoil, -share_of(gravity, k), this->bodies[k].velocity);
      this->bodies[k].position = add_scaled(this->bodies[k].position, time, others);
    });
  }
};

}  // namespace sim::ensemble
