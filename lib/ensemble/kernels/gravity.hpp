#pragma once

#include "ensemble/kernels/arguments.hpp"
#include "ensemble/kernels/forces.hpp"
#include "ensemble/kernels/team.hpp"

namespace sim::ensemble {

// How fast a system changes, from the pairs that attract.
template <class Real>
struct Pace {
  // The least r/sqrt(v^2 + 2 (dr/dt)^2 + mu/r). Whether a pair falls, orbits or flies past, its motion is smooth for
  // at least this long.
  Real time_scale;
  Real inverse_distance;  // the greatest
};

// The forces on a team's members. A `Body` is a Motion, with whatever else its integrator keeps.
template <class TeamType, class Model>
struct Gravity {
  using Team = TeamType;
  using Real = typename Team::Real;
  using Mask = MaskOf<Real>;
  using T = typename NumberChoice<Real, Model::has_megno>::Type;
  template <class Value>
  using Own = Array<Value, Team::owned>;
  using Derivatives = typename AttractionWithJerk<T>::Sum;

  // 1 if the star is not a member.
  static constexpr int first_body = Model::bodies - Team::members;
  static constexpr bool has_corrections = Model::is_relativistic || Model::is_oblate;
  // Whether a method with many stages has the registers to gain from unrolling them.
  static constexpr bool unrolls_stages = Team::owned <= 3 && !Vectorised<Real>;

  const Team& team;
  const Rules& rules;
  Own<Real> mass;  // times G
  Corrections<Real> star;

  Gravity(const Team& owner, const Rules& given, const Sheet& records) : team(owner), rules(given) {
    const Constants& constants = rules.constants;
    team.each([&](int k) { mass[k] = constants.g * team.read(records, field_of(body(k), body_field::mass)); });
    star = {constants.g * team.read(records, field_of(0, body_field::mass)),
            constants.oblateness(team.read(records, field_of(0, body_field::radius))), constants.inverse_c_squared};
  }

  [[nodiscard]] int body(int k) const { return team.member(k) + first_body; }

  [[nodiscard]] Real members_mass() const {
    const auto& masses = team.share(mass);
    Real total{};
    team.each_member([&](int i) { total += masses[i]; });
    return total;
  }

  // Newton's law among the members.
  template <class Body>
  [[nodiscard]] Own<Vec<T>> mutual(const Own<Body>& bodies) const {
    using Law = Attraction<T>;
    return sum_up<Law>([&](int k) { return typename Law::Source{bodies[k].position, mass[k]}; });
  }

  template <class Number>
  [[nodiscard]] Vec<Number> correction(int k, const Motion<Number>& from_star) const {
    if (body(k) == 0) return Vec<Number>{};
    return star.template force<Model::is_relativistic, Model::is_oblate>(from_star, mass[k]);
  }

  // The rest need the star to be a member.
  template <class Body>
  [[nodiscard]] Own<Motion<T>> from_star(const Own<Body>& bodies) const {
    const Own<Motion<T>> own = map_own(team, [&](int k) -> Motion<T> { return bodies[k]; });
    const Motion<T> origin = team.share(own)[0];
    return map_own(team, [&](int k) { return own[k] - origin; });
  }

  template <class Body>
  [[nodiscard]] Own<Vec<T>> accelerations(const Own<Body>& bodies) const {
    return corrected(mutual(bodies), bodies);
  }

  // With each body moved by its shift.
  template <class Body>
  [[nodiscard]] Own<Vec<T>> accelerations(const Own<Body>& bodies, const Own<Motion<T>>& shifts) const {
    using Law = FineAttraction<T>;
    const auto source = [&](int k) { return typename Law::Source{bodies[k].position, shifts[k].position, mass[k]}; };
    return corrected(sum_up<Law>(source), map_own(team, [&](int k) { return bodies[k] + shifts[k]; }));
  }

  template <class Body>
  [[nodiscard]] Own<Derivatives> accelerations_and_jerks(const Own<Body>& bodies) const {
    using Law = AttractionWithJerk<T>;
    Own<Derivatives> sums = sum_up<Law>([&](int k) { return typename Law::Source{bodies[k], mass[k]}; });
    if constexpr (has_corrections) {
      const Own<Motion<T>> relative = from_star(bodies);
      const Vec<T> star_acceleration = team.share(sums)[0].acceleration;
      const auto extra = with_recoil(map_own(team, [&](int k) {
        const auto& [position, velocity] = relative[k];
        return correction(k, Motion<Dual<T>>{with_slopes(position, velocity),
                                             with_slopes(velocity, sums[k].acceleration - star_acceleration)});
      }));
      team.each(
          [&](int k) { sums[k] = {sums[k].acceleration + values_of(extra[k]), sums[k].jerk + slopes_of(extra[k])}; });
    }
    return sums;
  }

  template <class Body>
  [[nodiscard]] Pace<Real> pace(const Own<Body>& bodies) const {
    using Source = typename AttractionWithJerk<Real>::Source;
    Real rate_squared = splat<Real>(1e-300);
    Real nearness{};
    const auto sources = map_own(team, [&](int k) { return Source{plain(Motion<T>(bodies[k])), mass[k]}; });
    team.template visit_pairs<0>(sources, [&](const Source& a, const Source& b) {
      const Motion<Real> relative = b.motion - a.motion;
      const Real mu = a.mass + b.mass;
      const Real over_r = select(mu > 0, inverse_distance(relative.position), Real{});
      const Real outward = recession(relative) * over_r;
      const Real speed_squared = fused(outward + outward, outward, fused(mu, over_r, squared(relative.velocity)));
      rate_squared = maximum(speed_squared * (over_r * over_r), rate_squared);
      nearness = select(over_r > nearness, over_r, nearness);
    });
    return {inverse_root(team.greatest(rate_squared)), team.greatest(nearness)};
  }

  template <class Body>
  [[nodiscard]] Real paced_step(const Own<Body>& bodies) const {
    return rules.step_factor * pace(bodies).time_scale;
  }

 private:
  template <class Law, class MakeSource>
  [[nodiscard]] Own<typename Law::Sum> sum_up(MakeSource source) const {
    auto sums = map_own(team, [](int) { return typename Law::Sum{}; });
    team.template interact<Law>(map_own(team, source), sums);
    return sums;
  }

  template <class Body>
  [[nodiscard]] Own<Vec<T>> corrected(Own<Vec<T>> sums, const Own<Body>& bodies) const {
    if constexpr (has_corrections) {
      const Own<Motion<T>> relative = from_star(bodies);
      const auto extra = with_recoil(map_own(team, [&](int k) { return correction(k, relative[k]); }));
      team.each([&](int k) { sums[k] = sums[k] + extra[k]; });
    }
    return sums;
  }

  template <class Number>
  [[nodiscard]] Own<Vec<Number>> with_recoil(const Own<Vec<Number>>& forces) const {
    const Vec<Number> recoil = weighted_sum(team, [&](int k) { return -mass[k]; }, [&](int k) { return forces[k]; });
    return map_own(team, [&](int k) { return body(k) == 0 ? recoil : scaled(star.star_mass, forces[k]); });
  }
};

}  // namespace sim::ensemble
