#pragma once

#include "ensemble/kernels/arguments.hpp"

// A cheap test, before some steps, of whether anything could happen during them. It may raise a false alarm, which only
// costs an inspection, but it must not miss.
namespace sim::ensemble {

// What the screen needs of a body, apart from its motion.
template <class Real>
struct Extent {
  Real radius;  // 0 unless collisions are watched
  Real bulk;
  Real outer_limit;
};

// A planet over the time that is screened. Lengths are squared.
template <class Real>
struct Sweep {
  Motion<Real> motion;  // relative to the star
  Real size;            // its part of the distance at which two planets touch or bend each other's paths
  Real hill;
  Real farthest;  // from the star
};

template <class Real, class Time>
class Screen {
 public:
  // `pull` is horizon^(4/3) for a fixed step. An adaptive step is too short for gravity to matter, and has 0 for that
  // and for `dt`.
  Screen(const Monitors& monitors, const Extent<Real>& star, Time horizon, double pull, double dt, bool is_keplerian)
      : monitors_(monitors),
        star_(star),
        horizon_(horizon),
        pull_(pull),
        blur_(4 * dt * dt),
        star_blur_(is_keplerian ? 0 : blur_),
        star_pull_((is_keplerian ? 1.25 : 1.6) * pull),
        // 0.25 is just over 1/(2*3^(2/3)).
        hill_scale_(0.25 * monitors.hill_radii * monitors.hill_radii * inverse(star.bulk)) {}

  [[nodiscard]] Sweep<Real> sweep(const Motion<Real>& motion, const Extent<Real>& extent) const {
    const Real outward = recession(motion);
    const Real straight = fused(horizon_, fused(horizon_, squared(motion.velocity), outward + absolute(outward)),
                                squared(motion.position));
    return {motion, fused(4.7 * pull_, extent.bulk, 2 * extent.radius * extent.radius), hill_scale_ * extent.bulk,
            1.2 * straight};
  }

  // These are written so that a NaN raises the alarm.
  [[nodiscard]] auto may_meet(const Sweep<Real>& a, const Sweep<Real>& b) const {
    return !(nearest(b.motion - a.motion, blur_) > fused(a.hill + b.hill, a.farthest + b.farthest, a.size + b.size));
  }

  [[nodiscard]] auto may_meet_star(const Sweep<Real>& planet, const Extent<Real>& extent) const {
    const Real touching = star_.radius + extent.radius + monitors_.min_distance;
    return !(nearest(planet.motion, star_blur_) > fused(star_pull_, star_.bulk + extent.bulk, touching * touching));
  }

  [[nodiscard]] static auto may_leave(const Sweep<Real>& planet, const Extent<Real>& extent) {
    return !(planet.farthest < extent.outer_limit);
  }

  [[nodiscard]] auto may_transit(const Sweep<Real>& planet) const {
    const auto& [position, velocity] = planet.motion;
    const Real reach = 2 * horizon_ * squared(velocity);
    const Real apart = sky_recession(planet.motion);
    return apart > -reach && apart < 0.01 * reach && (position.z > 0 || position.z * position.z < 2 * horizon_ * reach);
  }

 private:
  // A bound from below on the squared distance, less what a step cannot resolve. Tides and attraction take the 0.4.
  [[nodiscard]] Real nearest(const Motion<Real>& relative, double blur) const {
    const Real outward = recession(relative);
    return fused(horizon_, outward - absolute(outward),
                 fused(-blur, squared(relative.velocity), 0.6 * squared(relative.position)));
  }

  const Monitors& monitors_;
  Extent<Real> star_;
  Time horizon_;
  double pull_;
  double blur_;
  double star_blur_;
  double star_pull_;
  Real hill_scale_;
};

template <class Read>
inline auto read_extent(const Monitors& monitors, int body, Read read) {
  using Real = decltype(read(0));
  return Extent<Real>{monitors.has(cause::collision) ? read(field_of(body, body_field::radius)) : Real{},
                      read(field_of(body, body_field::bulk)), read(field_of(body, body_field::outer_limit))};
}

}  // namespace sim::ensemble
