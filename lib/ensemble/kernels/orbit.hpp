#pragma once

#include "ensemble/kernels/vec.hpp"

namespace sim::ensemble {

// The osculating elements of a body about a mass `mu`, times G. A hyperbola has a negative semi-major axis. The node of
// an orbit in the xy plane is on the x axis.
template <class T>
struct Orbit {
  Motion<T> motion;
  T mu;

  [[nodiscard]] T distance() const { return length(motion.position); }
  // mu/a, which is positive if the body is bound.
  [[nodiscard]] T binding() const { return 2 * mu * inverse_root(squared(motion.position)) - squared(motion.velocity); }
  [[nodiscard]] T a() const { return mu / binding(); }
  [[nodiscard]] T e() const {
    const T inward = mu * inverse_root(squared(motion.position));
    const Vec<T> along = scaled(squared(motion.velocity) - inward, motion.position);
    return length(add_scaled(along, -recession(motion), motion.velocity)) / mu;
  }
  [[nodiscard]] T period() const { return 2 * pi * a() / square_root(binding()); }
  [[nodiscard]] T pericentre() const { return squared(spin()) / (mu * (1 + e())); }
  [[nodiscard]] T apocentre() const { return select(binding() <= 0, splat<T>(never), a() * (1 + e())); }

  [[nodiscard]] T inc() const { return angle(length(Vec<T>{spin().x, spin().y, T{}}), spin().z); }
  [[nodiscard]] T node() const { return within_turn(angle(to_node().y, to_node().x)); }

  [[nodiscard]] T arg_peri() const {
    const T latitude =
        angle(dot(cross(to_node(), motion.position), spin()), dot(to_node(), motion.position) * length(spin()));
    return within_turn(latitude - angle(e_sin_true(), e_cos_true()));
  }

  [[nodiscard]] T mean_anomaly() const {
    const T eccentricity = e();
    const T e_sin = recession(motion) * square_root(absolute(binding())) / mu;
    // On a round orbit, the noise in the pericentre's place must be the same as arg_peri() has.
    const T from_true =
        angle(square_root(1 - eccentricity * eccentricity) * e_sin_true(), eccentricity * eccentricity + e_cos_true());
    const T eccentric = select(eccentricity < 0.5, from_true, angle(e_sin, 1 - distance() / a()));
    const T hyperbolic = per_lane([](double v) { return ::asinh(v); }, e_sin / eccentricity);
    return select(binding() > 0, within_turn(eccentric - e_sin), e_sin - hyperbolic);
  }

 private:
  [[nodiscard]] Vec<T> spin() const { return cross(motion.position, motion.velocity); }
  [[nodiscard]] T e_cos_true() const { return squared(spin()) / (mu * distance()) - 1; }
  [[nodiscard]] T e_sin_true() const { return length(spin()) * recession(motion) / (mu * distance()); }

  [[nodiscard]] Vec<T> to_node() const {
    const Vec<T> along{-spin().y, spin().x, T{}};
    return select(squared(along) <= 1e-30 * squared(spin()), Vec<T>{splat<T>(1), T{}, T{}}, along);
  }

  static T angle(T y, T x) {
    return per_lane([](double up, double across) { return ::atan2(up, across); }, y, x);
  }

  // In [0, 2 pi). A rounding error below 0 stays at 0.
  static T within_turn(T value) {
    constexpr double rounding = 1e-13;
    const T turned = select(value < 0, value + 2 * pi, value);
    return select(turned > 2 * pi - rounding || turned == 0, T{}, turned);
  }
};

}  // namespace sim::ensemble
