#pragma once

#include "lattice/kernels/scalars.hpp"

namespace sim::lattice {

// The flow as the scalars' few links take it. On those, the cells' own velocities have sources and sinks beside every
// step of a wall, which would make an even scalar uneven. The carrier gathers them into a head, whose diffusion is the
// flow that they lack. Each scalar then streams in proportion to the carrier's populations, and is still conserved.
template <int D, class T>
struct Carrier {
  Scalar<D, T> arrived;

  // It scales the diffusivity by 1 + head, so it fades, and is bounded where a wall blows that was taken to slide.
  [[nodiscard]] T head() const {
    constexpr double kept = 1 - 1.0 / 16384;
    constexpr double highest = 0.4;
    return maximum(minimum(splat<T>(kept) * arrived.value(), splat<T>(highest)), splat<T>(-highest));
  }

  [[nodiscard]] Scalar<D, T> leaving(const Array<T, D>& velocity) const {
    return Scalar<D, T>::from(head(), {}, velocity);
  }

  // As it would be, had it all come at this velocity.
  [[nodiscard]] Scalar<D, T> unload(Scalar<D, T> scalar, const Array<T, D>& velocity) const {
    const T value = scalar.value();
    unroll<2 * D>([&]<int I>() {
      const T excess = value * multiply_add(splat<T>(I < D ? -0.5 : 0.5), velocity[I % D], arrived.g[1 + I]);
      scalar.g[1 + I] -= excess;
      scalar.g[0] += excess;
    });
    return scalar;
  }

  // The highest rate at which a scalar is stable where the carrier changes abruptly, as it does at a wall's steps.
  [[nodiscard]] T calming_rate(const Array<T, D>& velocity) const {
    const Scalar<D, T> next = leaving(velocity);
    T tau = splat<T>(0.5);
    unroll<2 * D>([&]<int I>() {
      const T change = next.g[1 + I] - arrived.g[1 + I];
      tau = multiply_add(splat<T>(0.25), maximum(change, -change), tau);
    });
    return reciprocal(tau);
  }

  // After the collision.
  void load(Scalar<D, T>& scalar) const {
    const T share = splat<T>(0.125) * head() * scalar.value();
    scalar.g[0] = multiply_add(splat<T>(-2 * D), share, scalar.g[0]);
    unroll<2 * D>([&]<int I>() { scalar.g[1 + I] += share; });
  }
};

}  // namespace sim::lattice
