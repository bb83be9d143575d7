#pragma once

#include "lattice/kernels/moments.hpp"

namespace sim::lattice {

// Numbers in base 3, with a digit for each axis: the orders of a moment, or a velocity's components plus 1.
constexpr int digit_unit(int axis) { return axis == 0 ? 1 : axis == 1 ? 3 : 9; }
constexpr int digit(int number, int axis) { return number / digit_unit(axis) % 3; }

// The Hermite moments of a Gaussian, each from those below it. `spread` is its covariance less that of the weights.
template <int D, class T, int N = 3 * digit_unit(D - 1)>
inline Array<T, N> gaussian_moments(T mass, const Array<T, D>& mean, const Tensor<D, T>& spread) {
  Array<T, N> moments;
  moments[0] = mass;
  unroll<N, 1>([&]<int K>() {
    constexpr int axis = digit(K, 0) > 0 ? 0 : digit(K, 1) > 0 ? 1 : 2;
    constexpr int lower = K - digit_unit(axis);
    moments[K] = mean[axis] * moments[lower];
    unroll<D>([&]<int B>() {
      constexpr int order = digit(lower, B);
      constexpr int lowest = lower - digit_unit(B);
      if constexpr (order > 0)
        moments[K] = multiply_add(splat<T>(order) * spread[axis][B], moments[lowest], moments[K]);
    });
  });
  return moments;
}

// Turns Hermite moments into populations, an axis at a time.
template <int D, class T, int N>
inline void spread_over_velocities(Array<T, N>& values) {
  unroll<D>([&]<int A>() {
    constexpr int unit = digit_unit(A);
    unroll<N>([&]<int K>() {
      if constexpr (digit(K, A) == 0) {
        const T moving = multiply_add(splat<T>(1.0 / 6), values[K], splat<T>(0.5) * values[K + 2 * unit]);
        const T drift = values[K + unit];
        values[K + unit] = multiply_add(splat<T>(-2), moving, values[K]);
        values[K] = multiply_add(splat<T>(-0.5), drift, moving);
        values[K + 2 * unit] = multiply_add(splat<T>(0.5), drift, moving);
      }
    });
  });
}

// D3Q19 has no corners. Moving them to the edges, axes and centre in this way keeps all 19 moments that it has.
template <class S, int I, class T>
inline T with_corners(const Array<T, 27>& cube, T population) {
  unroll<27>([&]<int K>() {
    constexpr auto agrees = [](int axis) { return digit(K, axis) != 1 && S::c(I, axis) * (digit(K, axis) - 1) >= 0; };
    constexpr int sign = S::length_squared(I) == 1 ? -1 : 1;
    if constexpr (agrees(0) && agrees(1) && agrees(2)) add_signed<sign>(population, cube[K]);
  });
  return population;
}

// The cumulant collision of Geier, Schönherr, Pasquali and Krafczyk (2015), with every rate but the shear's at 1. No
// cumulant above the second is left, so the cell leaves as a Gaussian, and its moments are all that need be stored.
template <class S, class T, bool Forced, int D = S::dimensions>
inline Populations<S, T> collide_cumulant(const Moments<D, T>& m, const Flow<D, T, Forced>& flow, T rate) {
  const Tensor<D, T> stress = viscous_stress(m, flow);
  const T volume = reciprocal(flow.inertia);
  const T kept = (1 - rate) * volume;
  Array<T, D> mean = flow.velocity;
  Tensor<D, T> spread;
  unroll<D>([&]<int A>() {
    if constexpr (Forced) mean[A] = multiply_add(flow.half_force[A], volume, mean[A]);
    unroll<A + 1>([&]<int B>() {
      spread[A][B] = kept * stress[A][B];
      if constexpr (Forced) spread[A][B] -= (flow.half_force[A] * volume) * (flow.half_force[B] * volume);
      spread[B][A] = spread[A][B];
    });
  });

  auto cube = gaussian_moments(flow.inertia, mean, spread);
  cube[0] = flow.excess_density;
  unroll<D>([&]<int A>() { cube[digit_unit(A)] = flow.template momentum_at<1>(A); });
  spread_over_velocities<D>(cube);

  Populations<S, T> g;
  unroll<S::size>([&]<int I>() {
    constexpr int place = S::c(I, 0) + 1 + 3 * (S::c(I, 1) + 1) + (D == 3 ? 9 * (S::c(I, 2) + 1) : 0);
    g[I] = cube[place];
    if constexpr (S::size == 19) g[I] = with_corners<S, I>(cube, g[I]);
  });
  return g;
}

}  // namespace sim::lattice
