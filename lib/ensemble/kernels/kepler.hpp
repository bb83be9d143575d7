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

// Quarters the argument until the series holds, and then doubles the angle as often. Past a billion turns it gives NaN,
// since rounding would grow into values that could pass for a solution.
template <class T>
SIM_OUT_OF_LINE Stumpff<T> stumpff_of_any(T z) {
  using Real = PlainOf<T>;
  constexpr int most_quarterings = 34;
  Real quarterings{};
  for (int i = 0; i < most_quarterings && any(absolute(plain(z)) > 0.5); ++i) {
    const auto is_large = absolute(plain(z)) > 0.5;
    z = select(is_large, 0.25 * z, z);
    quarterings = select(is_large, quarterings + 1, quarterings);
  }
  z = select(absolute(plain(z)) > 0.5, not_a_number() * z, z);
  Stumpff<T> c{stumpff_series<2>(z), stumpff_series<3>(z)};
  for (; any(quarterings > 0); quarterings -= 1, z = 4.0 * z) {
    const T c0 = fused(-z, c.c2, 1.0);
    const T c1 = fused(-z, c.c3, 1.0);
    c = {select(quarterings > 0, 0.5 * (c1 * c1), c.c2), select(quarterings > 0, 0.25 * fused(c0, c.c3, c.c2), c.c3)};
  }
  return c;
}

// `IsNear` takes it on trust that the series holds.
template <bool IsNear = false, class T>
inline GFunctions<T> g_functions(T beta, T x) {
  const T square = x * x;
  const T z = beta * square;
  Stumpff<T> c{stumpff_series<2>(z), stumpff_series<3>(z)};
  if (!IsNear && any(absolute(plain(z)) > 0.5)) [[unlikely]]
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

// Moves a body along its orbit about a mass `mu`, times G, at the origin. It comes in three parts, so that a CPU can
// take each part for several bodies at once.
template <class T, class Real = PlainOf<T>>
class KeplerDrift {
 public:
  void begin(const Motion<T>& body, Real mu, Real time) {
    mu_ = mu;
    time_ = time;
    const T r_squared = squared(body.position);
    const T over_r = inverse_root(r_squared);
    r_ = r_squared * over_r;
    eta_ = recession(body);
    pull_ = mu * over_r;
    beta_ = fused(2.0, pull_, -squared(body.velocity));
    zeta_ = fused(-beta_, r_, mu);

    // The series for x, to the fourth power of the time.
    const Real first = time * plain(over_r);
    const Real bend = 0.5 * plain(eta_) * plain(over_r) * first;
    const Real turn = plain(beta_) * (first * first);
    const Real swing = fused(plain(pull_), first * first, -turn);
    const Real straight = fused(bend, fused(bend, fused(bend, -5.0, 2.0), fused(turn, 1.0 / 12, -1.0)), 1.0);
    x_ = first * fused(swing, fused(bend, 5.0 / 6, -1.0 / 6), straight);
  }

  void solve(int first_round = 0) {
    constexpr int rounds_before_bisection = 3;
    for (int round = first_round;; ++round) {
      const auto has_converged = take_round<false>();
      if (!any(!has_converged) || round > rounds_before_bisection) [[likely]]
        return;
      const Real next = round < rounds_before_bisection ? x_ + plain(move_) : solve_safely();
      x_ = select(has_converged, x_, next);
    }
  }

  // The first round of solve(), with no branch, so that a GPU thread can overlap several. If it returns false,
  // resume_solving() must follow.
  bool try_to_solve() {
    bool is_solved = take_round<true>();
    is_solved &= is_near();
    return is_solved;
  }

  void resume_solving() {
    const bool round_stands = is_near();
    if (round_stands) x_ += plain(move_);
    solve(round_stands ? 1 : 0);
  }

  void finish(Motion<T>& body) const {
    // The addition theorems take the functions the last little way.
    const T small2 = 0.5 * move_ * move_;
    const T small1 = fused(beta_ * small2, move_ * (-1.0 / 3), move_);
    const T g1 = g_.g1 + fused(g_.g0, small1, -(beta_ * small2) * g_.g1);
    const T g2 = g_.g2 + fused(g_.g1, small1, g_.g0 * small2);
    const T over_new_r = inverse(fused(eta_, g1, fused(zeta_, g2, r_)));
    const auto [position, velocity] = body;
    body = {position + add_scaled(scaled(-pull_ * g2, position), fused(r_, g1, eta_ * g2), velocity),
            add_scaled(velocity, -over_new_r, add_scaled(scaled(pull_ * g1, position), mu_ * g2, velocity))};
  }

 private:
  [[nodiscard]] bool is_near() const { return absolute(plain(beta_) * (x_ * x_)) <= 0.5; }

  // Inverts the equation's Taylor series to third order. Once is enough for a short step on a mild orbit.
  template <bool IsNear>
  auto take_round() {
    g_ = g_functions<IsNear>(beta_, constant<T>(x_));
    const T over_slope = inverse(fused(eta_, g_.g1, fused(zeta_, g_.g2, r_)));
    const T newton = -over_slope * fused(eta_, g_.g2, fused(zeta_, g_.g3, fused(r_, x_, -time_)));
    const T second = 0.5 * over_slope * fused(eta_, g_.g0, zeta_ * g_.g1);
    const T third = fused(mu_, over_slope, -beta_) * (-1.0 / 6);
    move_ = fused(newton * newton, fused(newton, fused(second + second, second, third), -second), newton);

    const Real rate_squared = fused(mu_, absolute(plain(over_slope)), absolute(plain(beta_)));
    return plain(newton) * plain(newton) * rate_squared < 1e-8;
  }

  [[nodiscard]] Real solve_safely() const {
    return per_lane([](auto... v) { return solve_kepler(v...); }, plain(r_), plain(eta_), plain(zeta_), plain(beta_),
                    time_);
  }

  Real mu_, time_, x_;
  T r_, eta_, pull_, beta_, zeta_, move_;
  GFunctions<T> g_;
};

template <class T, class Real>
inline void drift_on_orbit(Motion<T>& body, Real mu, Real time) {
  KeplerDrift<T> drift;
  drift.begin(body, mu, time);
  drift.solve();
  drift.finish(body);
}

}  // namespace sim::ensemble
