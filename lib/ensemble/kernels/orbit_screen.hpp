#pragma once

#include "ensemble/kernels/screen.hpp"

// A screen for Wisdom-Holman that looks at whole orbits. Where they are well apart, it clears many steps at once, which
// a straight line cannot do. It may fail systems that are safe, and the screen proper then takes over.
namespace sim::ensemble {

template <class Real>
class OrbitScreen {
 public:
  // The shell between a planet's pericentre and apocentre. Masses are times G.
  struct Shell {
    Real inner;
    Real outer;
    Vec<Real> spin;  // its velocity is spin x (its direction + its eccentricity vector)
    Real speed;      // the length of that
    Real wobble;     // and that times the eccentricity
    Real give;       // how far the shell moves under a unit of acceleration
    Real drift;      // and how far it can, once the other shells are known
    Real radius;
    Real mass;
    Real hill;
  };

  // A team's law for the most that the other planets can pull on each.
  struct Crowding {
    struct Source {
      Real inner;
      Real outer;
      Real mass;
    };
    using Term = Real;
    struct Sum {
      Real pull;
      Real over_gap;  // the greatest
    };

    static Term term(const Source& a, const Source& b) { return inverse(gap_between(a, b)); }
    static void add(Sum& sum, Term over_gap, Real mass) {
      sum = {fused(absolute(mass) * over_gap, over_gap, sum.pull), greater(over_gap, sum.over_gap)};
    }
  };

  OrbitScreen(const Rules& rules, const Extent<Real>& star, Real star_mass, Real planets_mass, double horizon)
      : rules_(rules), star_(star), star_mass_(star_mass), planets_mass_(planets_mass), horizon_(horizon) {}

  [[nodiscard]] Shell shell(const Motion<Real>& motion, const Extent<Real>& extent, Real mass) const {
    const Real mu = star_mass_ + mass;
    const Vec<Real> momentum = cross(motion.position, motion.velocity);
    const Real over_momentum = inverse_root(squared(momentum));
    const Real speed = mu * over_momentum;
    const Real binding = fused(2 * mu, inverse_root(squared(motion.position)), -squared(motion.velocity));
    const Real wobble_squared = absolute(fused(speed, speed, -binding)) + 1e-12 * binding;
    const Real wobble = wobble_squared * inverse_root(wobble_squared);
    const Real outer = select(binding > 0, mu * inverse(speed * (speed - wobble)), splat<Real>(not_a_number()));
    const Real hill_radii = splat<Real>(rules_.monitors.hill_radii);
    return {.inner = mu * inverse(speed * (speed + wobble)),
            .outer = outer,
            .spin = scaled(speed * over_momentum, momentum),
            .speed = speed,
            .wobble = wobble,
            .give = 4 * horizon_ * outer * (speed + wobble) * inverse(binding),
            .drift = Real{},
            .radius = extent.radius,
            .mass = mass,
            .hill = 0.5 * hill_radii * hill_radii * extent.bulk * inverse(star_.bulk)};
  }

  // The most that a planet accelerates the star.
  [[nodiscard]] static Real tug(const Shell& own) { return own.mass * inverse(own.inner * own.inner); }

  // Each shell may move by a quarter of its inner radius, and of the gap to any other. Over the time that this takes,
  // the pulls between planets average under 1.75 times those at the start, and their tugs on the star under 1.35 times.
  [[nodiscard]] static auto stays_put(Shell& own, const typename Crowding::Sum& crowd, Real all_tugs) {
    own.drift = own.give * fused(1.75, crowd.pull, 1.35 * (all_tugs - tug(own)));
    return 4 * own.drift < own.inner && 4 * own.drift * crowd.over_gap < 1;
  }

  [[nodiscard]] auto is_clear_of_star(const Shell& own, const Extent<Real>& extent) const {
    const Real nearest = 0.75 * own.inner;
    const Real farthest = fused(0.25, own.inner, own.outer);
    return nearest > star_.radius + own.radius + rules_.monitors.min_distance &&
           farthest * farthest < extent.outer_limit &&
           (nearest * nearest * nearest > rules_.dt * rules_.dt * (star_mass_ + own.mass) || planets_mass_ == 0);
  }

  [[nodiscard]] auto are_apart(const Shell& a, const Shell& b) const {
    const Real innermost = -greater(-a.inner, -b.inner);
    const Real least = gap_between(a, b) - (a.drift + b.drift);
    const Real outermost = greater(a.outer + a.drift, b.outer + b.drift);

    // What is_unresolved would find, with 0.022 c^3 as a bound on 4 exp(-2 pi/c).
    const Real over_least = inverse(least);
    const Real tilt = squared(a.spin - b.spin) + 1e-300;
    const Real shear = fused(tilt, inverse_root(tilt), a.wobble + b.wobble);
    const Real coarseness = 1.25 * rules_.dt * fused(shear, over_least, greater(a.speed, b.speed) * inverse(innermost));
    const Real pull = (a.mass + b.mass) * rules_.dt * over_least * over_least;
    const Real error = 2 * pull * 0.022 * coarseness * coarseness * coarseness;
    return least > a.radius + b.radius && least * least > (a.hill + b.hill) * outermost * outermost &&
           4 * rules_.dt * pull < least && error * error * outermost < 1e-8 * star_mass_;
  }

 private:
  static Real greater(Real a, Real b) { return select(a > b, a, b); }

  template <class Span>
  static Real gap_between(const Span& a, const Span& b) {
    return greater(a.inner - b.outer, b.inner - a.outer);
  }

  const Rules& rules_;
  Extent<Real> star_;
  Real star_mass_;
  Real planets_mass_;
  double horizon_;
};

}  // namespace sim::ensemble
