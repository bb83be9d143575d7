#pragma once

#include "lattice/kernels/moments.hpp"

namespace sim::lattice {

// The third Hermite moments follow from the lower ones (Malaspinas, 2015). Entry [a][b] is "aab".
template <int D, class T, bool Forced>
inline Tensor<D, T> third_moments(const Flow<D, T, Forced>& flow, const Tensor<D, T>& second) {
  Tensor<D, T> third{};
  unroll<D>([&]<int A>() {
    const T twice = flow.velocity[A] + flow.velocity[A];
    const T along = multiply_add(-twice, flow.momentum[A], second[A][A]);
    unroll<D>([&]<int B>() {
      if constexpr (A != B) third[A][B] = multiply_add(twice, second[A][B], flow.velocity[B] * along);
    });
  });
  return third;
}

template <class T, bool Forced>
inline T third_moment_xyz(const Flow<3, T, Forced>& flow, const Tensor<3, T>& second) {
  const Array<T, 3>& u = flow.velocity;
  const T along_x = multiply_add(-(u[1] + u[1]), flow.momentum[2], second[1][2]);
  return multiply_add(u[0], along_x, multiply_add(u[1], second[0][2], u[2] * second[0][1]));
}

// The populations of a flow that carries `share` of a viscous stress, just before a collision (Side -1) or just after.
template <class S, int Side, class T, bool Forced, int D = S::dimensions>
inline Populations<S, T> expand(const Flow<D, T, Forced>& flow, const Tensor<D, T>& stress, T share) {
  Tensor<D, T> second;
  T trace = empty_sum<T>();
  unroll<D>([&]<int A>() {
    unroll<A + 1>([&]<int B>() {
      second[A][B] = second[B][A] = multiply_add(share, stress[A][B], flow.template flux_at<Side>(A, B));
    });
    trace += second[A][A];
  });
  const Tensor<D, T> third = third_moments(flow, second);
  T third_xyz{};
  if constexpr (S::size == 27) third_xyz = third_moment_xyz(flow, second);
  const T isotropic = multiply_add(splat<T>(-1.5), trace, flow.excess_density);

  // Terms are grouped so that directions which differ only in sign share them.
  constexpr double rest_share = S::template mass_share<ScalarOf<T>>(0);
  Populations<S, T> f;
  f[0] = splat<T>(rest_share) * isotropic;
  unroll<S::pairs + 1, 1>([&]<int I>() {
    constexpr double weight = S::weight(I);
    constexpr double mass_share = S::template mass_share<ScalarOf<T>>(I);
    constexpr double momentum_share = S::template momentum_share<ScalarOf<T>>(I);
    T even = splat<T>(mass_share) * isotropic;
    T odd = empty_sum<T>();
    unroll<D>([&]<int B>() {
      if constexpr (S::c(I, B) != 0) {
        even = multiply_add(splat<T>(4.5 * weight), second[B][B], even);
        T along = splat<T>(momentum_share) * flow.template momentum_at<Side>(B);
        unroll<D>([&]<int A>() {
          constexpr double factor = A == B ? 0 : S::third_weight(I, A, B) * S::c(I, B);
          if constexpr (factor != 0) along = multiply_add(splat<T>(factor), third[A][B], along);
        });
        add_signed<S::c(I, B)>(odd, along);
      }
    });
    unroll<D>([&]<int A>() {
      unroll<A>([&]<int B>() {
        constexpr double factor = 9 * weight * S::c(I, A) * S::c(I, B);
        if constexpr (factor != 0) even = multiply_add(splat<T>(factor), second[A][B], even);
      });
    });
    constexpr double corner = 27 * weight * S::c(I, 0) * S::c(I, 1) * S::c(I, 2);
    if constexpr (corner != 0) odd = multiply_add(splat<T>(corner), third_xyz, odd);
    f[I] = even + odd;
    f[I + S::pairs] = even - odd;
  });
  return f;
}

// The recursive regularized collision. Dropping the stress's trace keeps checkerboards out of a lid's corners.
template <class S, class T, bool Forced, int D = S::dimensions>
inline Populations<S, T> collide_regularized(const Moments<D, T>& m, const Flow<D, T, Forced>& flow, T rate) {
  return expand<S, 1>(flow, viscous_stress(m, flow), 1 - rate);
}

}  // namespace sim::lattice
