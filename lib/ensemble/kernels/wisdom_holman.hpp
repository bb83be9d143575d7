#pragma once

#include "ensemble/kernels/kepler.hpp"
#include "ensemble/kernels/low_order.hpp"

namespace sim::ensemble {

// The star's answer to this planet alone is the same as a faster clock and a lighter star.
template <class T>
struct WisdomHolmanBody : AcceleratedBody<T> {
  PlainOf<T> share;  // of the star's mass
  PlainOf<T> mu;
};

template <class T>
struct WisdomHolmanCommon {
  Vec<T> recoil;  // the planets' momentum over the star's mass, which is the opposite of the star's velocity
};

// Positions are relative to the star and velocities to the barycentre. The splitting is that of Hernandez and Dehnen
// (2017), which is exact for two bodies and does not depend on the planets' order. The star is not a member.
template <class Gravity>
struct WisdomHolman : Method<Gravity, WisdomHolmanBody<typename Gravity::T>, WisdomHolmanCommon<typename Gravity::T>> {
  using T = typename Gravity::T;
  using Real = typename Gravity::Real;

  void start(const Gravity& gravity) {
    gravity.team.each([&](int k) {
      this->bodies[k].share = gravity.mass[k] / gravity.star.star_mass;
      this->bodies[k].mu = gravity.star.star_mass / (1 + this->bodies[k].share);
    });
    find_recoil(gravity);
    find_accelerations(gravity);
  }

  void step(const Gravity& gravity, double h, typename Gravity::Mask /*active*/) {
    kick(gravity, h / 2);
    jump(gravity, h / 2);
    drift(gravity.team, h);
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
  void drift(const typename Gravity::Team& team, double h) {
    auto& all = this->bodies;
    const auto own_time = [&](int k) { return fused(h, all[k].share, h); };
    if constexpr (Vectorised<Real>) {
      typename Gravity::template Own<KeplerDrift<T>> drifts;
      team.each([&](int k) { drifts[k].begin(all[k], all[k].mu, own_time(k)); });
      team.each([&](int k) { drifts[k].solve(); });
      team.each([&](int k) { drifts[k].finish(all[k]); });
    } else if constexpr (Gravity::Team::keeps_in_registers) {
      constexpr int owned = Gravity::Team::owned;
      constexpr int together = sizeof(T) == sizeof(Real) ? 4 : 1;
      unroll<divide_up(owned, together)>([&]<int Group>() {
        drift_together<Group * together, smaller(together, owned - Group * together)>(own_time);
      });
    } else {
      team.each([&](int k) { drift_on_orbit<T, Real>(all[k], all[k].mu, own_time(k)); });
    }
  }

  // Each planet's drift is one long chain of operations, so a GPU thread overlaps several.
  template <int First, int Count, class OwnTime>
  void drift_together(OwnTime own_time) {
    Array<KeplerDrift<T>, Count> drifts;
    Array<bool, Count> is_solved;
    bool all_are = true;
    unroll<Count>([&]<int K>() {
      const auto& body = this->bodies[First + K];
      drifts[K].begin(body, body.mu, own_time(First + K));
      is_solved[K] = drifts[K].try_to_solve();
      all_are &= is_solved[K];
    });
    if (!all_are) [[unlikely]] {
      unroll<Count>([&]<int K>() {
        if (!is_solved[K]) drifts[K].resume_solving();
      });
    }
    unroll<Count>([&]<int K>() { drifts[K].finish(this->bodies[First + K]); });
  }

  void find_recoil(const Gravity& gravity) {
    this->common.recoil = weighted_sum(
        gravity.team, [&](int k) { return this->bodies[k].share; }, [&](int k) { return this->bodies[k].velocity; });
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
      const Vec<T> others = add_scaled(this->common.recoil, -this->bodies[k].share, this->bodies[k].velocity);
      this->bodies[k].position = add_scaled(this->bodies[k].position, time, others);
    });
  }
};

}  // namespace sim::ensemble
