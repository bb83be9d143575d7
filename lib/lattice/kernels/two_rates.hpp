#pragma once

#include "lattice/kernels/moments.hpp"

namespace sim::lattice {

template <class S, int I, class T, int D>
inline T along_direction(const Array<T, D>& vector) {
  T sum = empty_sum<T>();
  unroll<D>([&]<int A>() { add_signed<S::c(I, A)>(sum, vector[A]); });
  return sum;
}

// The two-relaxation-time collision with Guo's forcing. It is BGK when the rates are equal.
template <class S, class T, bool Forced, int D = S::dimensions>
inline Populations<S, T> collide_two_rates(const Populations<S, T>& f, const Flow<D, T, Forced>& flow, T even_rate,
                                           T odd_rate) {
  // Equilibrium and force enter each half through one vector: rate * momentum, plus the force's share.
  Array<T, D> even_drive;
  Array<T, D> odd_drive;
  T isotropic = even_rate * flow.excess_density;
  unroll<D>([&]<int A>() {
    even_drive[A] = even_rate * flow.momentum[A];
    odd_drive[A] = odd_rate * flow.momentum[A];
    if constexpr (Forced) {
      even_drive[A] = multiply_add(2 * (2 - even_rate), flow.half_force[A], even_drive[A]);
      odd_drive[A] = multiply_add(2 - odd_rate, flow.half_force[A], odd_drive[A]);
    }
    isotropic = multiply_add(splat<T>(-1.5) * flow.velocity[A], even_drive[A], isotropic);
  });

  const T even_kept = (1 - even_rate) * splat<T>(0.5);
  const T odd_kept = (1 - odd_rate) * splat<T>(0.5);
  constexpr double rest_share = S::template mass_share<ScalarOf<T>>(0);
  Populations<S, T> g;
  g[0] = multiply_add(1 - even_rate, f[0], splat<T>(rest_share) * isotropic);
  unroll<S::pairs + 1, 1>([&]<int I>() {
    constexpr double weight = S::weight(I);
    constexpr double mass_share = S::template mass_share<ScalarOf<T>>(I);
    constexpr double momentum_share = S::template momentum_share<ScalarOf<T>>(I);
    const T quadratic = along_direction<S, I>(flow.velocity) * along_direction<S, I>(even_drive);
    const T even_gain = multiply_add(splat<T>(4.5 * weight), quadratic, splat<T>(mass_share) * isotropic);
    const T odd_gain = splat<T>(momentum_share) * along_direction<S, I>(odd_drive);
    const T even = multiply_add(even_kept, f[I] + f[I + S::pairs], even_gain);
    const T odd = multiply_add(odd_kept, f[I] - f[I + S::pairs], odd_gain);
    g[I] = even + odd;
    g[I + S::pairs] = even - odd;
  });
  return g;
}

// With this product of the two relaxation times, less 1/2 each, walls sit half-way at any viscosity.
constexpr double magic_product = 3.0 / 16;
// MRT gives that up where its odd moments would otherwise relax more slowly than this, and be unstable.
constexpr double longest_odd_tau = 2;

// Multiple relaxation times, on Hermite moments: the shear stress has `rate`, odd moments `odd_rate`, and the rest 1.
template <class S, class T, bool Forced, int D = S::dimensions>
inline Populations<S, T> collide_many_rates(const Populations<S, T>& f, const Moments<D, T>& m,
                                            const Flow<D, T, Forced>& flow, T rate, T odd_rate) {
  Populations<S, T> g = collide_two_rates<S>(f, flow, splat<T>(1), odd_rate);
  add_stress<S>(g, viscous_stress(m, flow), 1 - rate);
  return g;
}

}  // namespace sim::lattice
