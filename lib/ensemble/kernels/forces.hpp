#pragma once

#include "ensemble/kernels/vec.hpp"

// The forces between two bodies. Masses here are times G.
namespace sim::ensemble {

// 1/r. The offset costs nothing and changes no bit, but lets two massless bodies be in one place.
template <class T>
inline T inverse_distance(const Vec<T>& d) {
  return inverse_root(fused(d.x, d.x, fused(d.y, d.y, fused(d.z, d.z, 1e-150))));
}

// A law's term for (a, b) is exactly the opposite of that for (b, a), so a team may work it out once or twice.
template <class T>
struct Attraction {
  struct Source {
    Vec<T> position;
    PlainOf<T> mass;
  };
  struct Term {
    Vec<T> offset;
    T inverse_cube;
  };
  using Sum = Vec<T>;

  static Term term(const Source& a, const Source& b) { return across(b.position - a.position); }

  static Term across(const Vec<T>& offset) {
    const T over_r = inverse_distance(offset);
    return {offset, over_r * over_r * over_r};
  }

  static void add(Sum& sum, const Term& term, PlainOf<T> mass) {
    sum = add_scaled(sum, mass * term.inverse_cube, term.offset);
  }
};

// For positions in two parts. Subtracting like from like keeps the digits of a close pair far from the origin.
template <class T>
struct FineAttraction : Attraction<T> {
  struct Source {
    Vec<T> position;
    Vec<T> shift;
    PlainOf<T> mass;
  };

  static auto term(const Source& a, const Source& b) {
    return Attraction<T>::across((b.position - a.position) + (b.shift - a.shift));
  }
};

template <class T>
struct AttractionWithJerk {
  struct Source {
    Motion<T> motion;
    PlainOf<T> mass;
  };
  struct Term {
    Vec<T> offset;
    Vec<T> turning;
    T inverse_cube;
  };
  struct Sum {
    Vec<T> acceleration;
    Vec<T> jerk;
  };

  static Term term(const Source& a, const Source& b) {
    const Motion<T> relative = b.motion - a.motion;
    const T over_r = inverse_distance(relative.position);
    const T inverse_square = over_r * over_r;
    return {relative.position,
            add_scaled(relative.velocity, -3.0 * recession(relative) * inverse_square, relative.position),
            inverse_square * over_r};
  }

  static void add(Sum& sum, const Term& term, PlainOf<T> mass) {
    const T strength = mass * term.inverse_cube;
    sum = {add_scaled(sum.acceleration, strength, term.offset), add_scaled(sum.jerk, strength, term.turning)};
  }
};

// What the star does to one body beyond Newton's law for points.
template <class Real>
struct Corrections {
  Real star_mass;
  Real oblateness;  // J2 R^2, about the z axis
  double inverse_c_squared;

  // The relative acceleration, over the sum of the masses. Relativity is the first post-Newtonian term for two bodies,
  // in harmonic coordinates.
  template <bool Relativistic, bool Oblate, class T>
  [[nodiscard]] Vec<T> force(const Motion<T>& body, Real mass) const {
    const T over_r = inverse_distance(body.position);
    const T inverse_square = over_r * over_r;
    Vec<T> sum{};
    if constexpr (Relativistic) {
      const Real eta = mass_ratio(mass);
      const T outward = recession(body);
      const T radial = ((4 + 2 * eta) * (star_mass + mass)) * over_r - (1 + 3 * eta) * squared(body.velocity) +
                       (1.5 * eta) * (outward * outward * inverse_square);
      sum = scaled(inverse_c_squared * (inverse_square * over_r),
                   add_scaled(scaled(radial, body.position), (4 - 2 * eta) * outward, body.velocity));
    }
    if constexpr (Oblate) {
      const T strength = (1.5 * oblateness) * (inverse_square * inverse_square * over_r);
      const T height = body.position.z;
      sum = add_scaled(sum, strength * fused(5.0 * height, height * inverse_square, -1.0), body.position);
      sum.z = sum.z - 2.0 * strength * height;
    }
    return sum;
  }

  // The energy that goes with that force, for each unit of the body's mass.
  [[nodiscard]] Real energy(const Motion<Real>& body, Real mass) const {
    const Real over_r = inverse_distance(body.position);
    const Real eta = mass_ratio(mass);
    const Real speed_squared = squared(body.velocity);
    const Real outward = recession(body) * over_r;
    const Real well = (star_mass + mass) * over_r;
    const Real relativistic = 0.375 * (1 - 3 * eta) * speed_squared * speed_squared +
                              0.5 * well * ((3 + eta) * speed_squared + eta * outward * outward + well);
    const Real sine = body.position.z * over_r;
    return star_mass * (inverse_c_squared * relativistic / (star_mass + mass) +
                        oblateness * over_r * over_r * over_r * (1.5 * sine * sine - 0.5));
  }

 private:
  [[nodiscard]] Real mass_ratio(Real mass) const {
    const Real over_total = inverse(star_mass + mass);
    return (star_mass * over_total) * (mass * over_total);
  }
};

}  // namespace sim::ensemble
