#pragma once

#include "core/kernels/math.hpp"
#include "lattice/kernels/stencil.hpp"

// Everything here is in lattice units. Populations are held as f - w, and density as rho - 1, since the small
// differences from rest are what single precision must resolve.
namespace sim::lattice {

template <class S, class T>
using Populations = Array<T, S::size>;

// A symmetric tensor.
template <int D, class T>
using Tensor = Array<Array<T, D>, D>;

// All that the regularized collision needs of a cell: 9 numbers in 3-D, 5 in 2-D. The trace of the second moment is
// left out, because that collision relaxes it at rate 1.
template <int D, class T>
struct Moments {
  static constexpr int count = 2 * D + D * (D - 1) / 2;
  Array<T, count> values;

  static constexpr int excess_density = 0;
  static constexpr int momentum(int a) { return 1 + a; }
  // P_aa less the last axis's.
  static constexpr int normal(int a) { return 1 + D + a; }
  static constexpr int shear(int a, int b) { return 2 * D + a + b - 1; }
};

template <class S, class T>
inline Moments<S::dimensions, T> moments_of(const Populations<S, T>& f) {
  constexpr int D = S::dimensions;
  using M = Moments<D, T>;
  M m;
  Array<T, 1 << D> by_axes;  // sums over the directions that move along the same axes
  unroll<M::count>([&]<int K>() { m.values[K] = empty_sum<T>(); });
  unroll<1 << D>([&]<int K>() { by_axes[K] = K == 0 ? f[0] : empty_sum<T>(); });

  unroll<S::pairs + 1, 1>([&]<int I>() {
    const T even = f[I] + f[I + S::pairs];
    const T odd = f[I] - f[I + S::pairs];
    by_axes[S::axes(I)] += even;
    unroll<D>([&]<int A>() {
      add_signed<S::c(I, A)>(m.values[M::momentum(A)], odd);
      unroll<A>([&]<int B>() { add_signed<S::c(I, A) * S::c(I, B)>(m.values[M::shear(A, B)], even); });
    });
  });
  unroll<1 << D>([&]<int K>() {
    if constexpr (K != 7 || S::size == 27) m.values[M::excess_density] += by_axes[K];
    unroll<D - 1>([&]<int A>() { add_signed<(K >> A & 1) - (K >> (D - 1) & 1)>(m.values[M::normal(A)], by_axes[K]); });
  });
  return m;
}

// A cell's density and velocity. Half of the step's force counts towards the velocity (Guo, Zheng and Shi, 2002).
template <int D, class T, bool Forced>
struct Flow {
  T excess_density;
  Array<T, D> velocity;
  Array<T, D> momentum;
  Array<T, D> half_force;
  T inertia;

  // An incompressible flow's excess density stands only for its pressure (He and Luo, 1997).
  template <bool Incompressible = false>
  static Flow of(const Moments<D, T>& m, const Array<T, D>& acceleration) {
    Flow flow{};
    flow.excess_density = m.values[m.excess_density];
    flow.inertia = Incompressible ? splat<T>(1) : 1 + flow.excess_density;
    const T volume = Incompressible ? splat<T>(1) : reciprocal(flow.inertia);
    unroll<D>([&]<int A>() {
      flow.momentum[A] = m.values[m.momentum(A)];
      if constexpr (Forced) {
        flow.half_force[A] = flow.inertia * acceleration[A] * splat<T>(0.5);
        flow.momentum[A] += flow.half_force[A];
      }
      flow.velocity[A] = flow.momentum[A] * volume;
    });
    return flow;
  }

  // Side is -1 before the collision and +1 after it.
  template <int Side>
  [[nodiscard]] T momentum_at(int a) const {
    T sum = momentum[a];
    if constexpr (Forced) add_signed<Side>(sum, half_force[a]);
    return sum;
  }

  // The second Hermite moment in equilibrium.
  template <int Side>
  [[nodiscard]] T flux_at(int a, int b) const {
    T sum = velocity[a] * momentum[b];
    if constexpr (Forced) add_signed<Side>(sum, multiply_add(velocity[a], half_force[b], velocity[b] * half_force[a]));
    return sum;
  }
};

// The traceless part of the second moment's distance from equilibrium. It is -2/3 * tau * density * strain rate.
template <int D, class T, bool Forced>
inline Tensor<D, T> viscous_stress(const Moments<D, T>& m, const Flow<D, T, Forced>& flow) {
  Tensor<D, T> stress;
  T trace = empty_sum<T>();
  unroll<D - 1>([&]<int A>() {
    stress[A][A] = m.values[m.normal(A)] - flow.template flux_at<-1>(A, A) + flow.template flux_at<-1>(D - 1, D - 1);
    trace += stress[A][A];
  });
  stress[D - 1][D - 1] = trace * splat<T>(-1.0 / D);
  unroll<D>([&]<int A>() {
    if constexpr (A < D - 1) stress[A][A] += stress[D - 1][D - 1];
    unroll<A>(
        [&]<int B>() { stress[A][B] = stress[B][A] = m.values[m.shear(A, B)] - flow.template flux_at<-1>(A, B); });
  });
  return stress;
}

// Within a unit in the last place. On a GPU that is one instruction, where rounding correctly takes ten and a branch.
template <class T>
inline T quick_root(T value) {
#ifdef __CUDACC_RTC__
  if constexpr (sizeof(T) == 4) {
    asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
  }
#endif
  return square_root(value);
}

// sqrt(2 t:t), as a shear rate is of a strain rate.
template <int D, class T>
inline T magnitude(const Tensor<D, T>& tensor) {
  T squares = empty_sum<T>();
  unroll<D>([&]<int A>() {
    unroll<A + 1>(
        [&]<int B>() { squares = multiply_add(splat<T>(A == B ? 2 : 4) * tensor[A][B], tensor[A][B], squares); });
  });
  return quick_root(squares);
}

// Direction I's share of a traceless second moment.
template <class S, int I, class T, int D>
inline T share_of_stress(const Tensor<D, T>& stress) {
  T sum = empty_sum<T>();
  unroll<D>([&]<int A>() {
    add_signed<S::c(I, A) * S::c(I, A)>(sum, stress[A][A]);
    unroll<A>([&]<int B>() { add_signed<S::c(I, A) * S::c(I, B)>(sum, stress[A][B] + stress[A][B]); });
  });
  constexpr double factor = 4.5 * S::weight(I);
  return splat<T>(factor) * sum;
}

template <class S, class T, int D>
inline void add_stress(Populations<S, T>& f, const Tensor<D, T>& stress, T amount) {
  unroll<S::pairs + 1, 1>([&]<int I>() {
    const T share = amount * share_of_stress<S, I>(stress);
    f[I] += share;
    f[I + S::pairs] += share;
  });
}

}  // namespace sim::lattice
