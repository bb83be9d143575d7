#pragma once

#include "ensemble/kernels/vec.hpp"

// Two-body motion in universal variables, which treat every conic alike. The notation is that of Rein and Tamayo,
// "WHFast" (2015).
namespace sim::ensemble {

// G_n = x^n c_n(beta x^2), where the c_n are Stumpff's functions.
template <class T>
struct GFunctions {
  T g0, g1, g2, g3;
};

// The sum of (-z)^k / (First + 2k)!, to rounding for |z| <= 1/2.
template <int First, class T>
inline T stumpff_series(T z) {
  constexpr int terms = 7;
  constexpr auto coefficient = [](int k) {
    double factorial = 1;
    for (int i = 2; i <= First + 2 * k; ++i) factorial *= i;
    return (k % 2 == 0 ? 1 : -1) / factorial;
  };
  constexpr double last = coefficient(terms - 1);
  T sum = constant<T>(last);
  unroll<terms, 1>([&]<int K> {
    constexpr double next = coefficient(terms - 1 - K);
    sum = fused(sum, z, next);
  });
  return sum;
}

template <class T>
struct Stumpff {
  T c2, c3;
};

// Quarters the argument until the series holds, and then doubles the angle as often.
template <class T>
SIM_OUT_OF_LINE Stumpff<T> stumpff_of_any(T z) {
  using Real = PlainOf<T>;
  constexpr int most_quarterings = 100;
  Real quarterings{};
  for (int i = 0; i < most_quarterings && any(absolute(plain(z)) > 0.5); ++i) {
    const auto is_large = absolute(plain(z)) > 0.5;
    z = select(is_large, 0.25 * z, z);
    quarterings = select(is_large, quarterings + 1, quarterings);
  }
  Stumpff<T> c{stumpff_series<2>(z), stumpff_series<3>(z)};
  for (; any(quarterings > 0); quarterings -= 1, z = 4.0 * z) {
    const T c0 = fused(-z, c.c2, 1.0);
    const T c1 = fused(-z, c.c3, 1.0);
    c = {select(quarterings > 0, 0.5 * (c1 * c1), c.c2), select(quarterings > 0, 0.25 * fused(c0, c.c3, c.c2), c.c3)};
  }
  return c;
}

template <class T>
inline GFunctions<T> g_functions(T beta, T x) {
  const T square = x * x;
  const T z = beta * square;
  Stumpff<T> c{stumpff_series<2>(z), stumpff_series<3>(z)};
  if (any(absolute(plain(z)) > 0.5)) [[unlikely]]
    c = stumpff_of_any(z);
  const T g2 = square * c.c2;
  const T g3 = square * x * c.c3;
  return {fused(-beta, g2, 1.0), fused(-beta, g3, x), g2, g3};
}

// Solves r x + eta G2 + zeta G3 = time. The left side only grows with x, so bisection can back up Newton's method.
SIM_OUT_OF_LINE inline double solve_kepler(double r, double eta, double zeta, double beta, double time) {
  const double direction = time < 0 ? -1 : 1;
  eta *= direction;
  time *= direction;
  double low = 0;
  double high = never;
  double x = time / r;
  double last_move = never;
  constexpr int most_iterations = 400;
  for (int i = 0; i < most_iterations && x > low && x < high; ++i) {
    const GFunctions<double> g = g_functions(beta, x);
    const double excess = r * x + eta * g.g2 + zeta * g.g3 - time;
    // An overflow is too far.
    (excess < 0 && excess > -never ? low : high) = x;
    const double move = -excess / (r + eta * g.g1 + zeta * g.g2);
    if (move != 0 ? absolute(move) < 1e-10 * x : excess == 0) return direction * (x + move);
    const bool is_sound = x + move > low && x + move < smaller(high, 4 * x) && absolute(move) < last_move / 2;
    const double next = is_sound ? x + move : high == never ? 2 * x : (low + high) / 2;
    last_move = absolute(next - x);
    x = next;
  }
  return direction * x;
}

// Moves a body along its orbit about a mass `mu`, times G, at the origin.
template <class T, class Real>
inline void drift_on_orbit(Motion<T>& body, Real mu, Real time) {
  const T r_squared = squared(body.position);
  const T over_r = inverse_root(r_squared);
  const T r = r_squared * over_r;
  const T eta = recession(body);
  const T pull = mu * over_r;
  const T beta = fused(2.0, pull, -squared(body.velocity));
  const T zeta = fused(-beta, r, mu);

  const Real first = time * plain(over_r);
  const Real bend = 0.5 * plain(eta) * plain(over_r) * first;
  const Real swing = (plain(pull) - plain(beta)) * first * first;
  Real x = first * fused(swing, fused(bend, 5.0 / 6, -1.0 / 6),
                         fused(bend, fused(bend, fused(bend, -5.0, 2.0), -1.0), 1.0)) +
           plain(beta) * first * first * first * bend * (1.0 / 12);

  // Each round inverts the equation's Taylor series to third order. One is enough for a short step on a mild orbit.
  constexpr int rounds_before_bisection = 3;
  GFunctions<T> g;
  T move;
  for (int round = 0;; ++round) {
    g = g_functions(beta, constant<T>(x));
    const T over_slope = inverse(fused(eta, g.g1, fused(zeta, g.g2, r)));
    const T newton = -over_slope * fused(r, x, fused(eta, g.g2, fused(zeta, g.g3, -time)));
    const T second = 0.5 * over_slope * fused(eta, g.g0, zeta * g.g1);
    const T third = fused(mu, over_slope, -beta) * (-1.0 / 6);
    move = fused(newton * newton, fused(newton, fused(second + second, second, third), -second), newton);

    const Real angle_squared = plain(newton) * plain(newton) * fused(mu, plain(over_slope), absolute(plain(beta)));
    const auto has_converged = absolute(angle_squared) < 1e-8 && plain(over_slope) > 0;
    if (!any(!has_converged) || round > rounds_before_bisection) [[likely]]
      break;
    const Real next = round < rounds_before_bisection ? x + plain(move)
                                                      : per_lane([](auto... v) { return solve_kepler(v...); }, plain(r),
                                                                 plain(eta), plain(zeta), plain(beta), time);
    x = select(has_converged, x, next);
  }

  // The addition theorems take the functions the last little way.
  const T small2 = 0.5 * move * move;
  const T small1 = fused(beta * small2, move * (-1.0 / 3), move);
  const T g1 = g.g1 + fused(g.g0, small1, -(beta * small2) * g.g1);
  const T g2 = g.g2 + fused(g.g1, small1, g.g0 * small2);
  const T over_new_r = inverse(fused(eta, g1, fused(zeta, g2, r)));
  const Motion<T> old = body;
  body.position = old.position + add_scaled(scaled(-pull * g2, old.position), fused(r, g1, eta * g2), old.velocity);
  body.velocity =
      add_scaled(old.velocity, -over_new_r, add_scaled(scaled(pull * g1, old.position), mu * g2, old.velocity));
}

}  // namespace sim::ensemble
