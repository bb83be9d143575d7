#pragma once

#include "lattice/kernels/links.hpp"
#include "lattice/kernels/solids.hpp"

namespace sim::lattice {

// The two phases meet in a tanh profile that is this many cells wide.
constexpr double interface_width = 5;

// One scalar in one cell, on D2Q5 or D3Q7. Each moving population has weight 1/8, so tau is 1/2 + 4*diffusivity.
template <int D, class T>
struct Scalar {
  Array<T, 2 * D + 1> g;

  // `flux` is the part that diffuses.
  static Scalar from(T value, const Array<T, D>& velocity, const Array<T, D>& flux) {
    Scalar scalar;
    scalar.g[0] = splat<T>(1 - D / 4.0) * value;
    unroll<D>([&]<int A>() {
      scalar.template set_pair<A>(splat<T>(0.25) * value, multiply_add(value, velocity[A], flux[A]));
    });
    return scalar;
  }

  [[nodiscard]] T value() const {
    T sum = g[0];
    unroll<D>([&]<int A>() { sum += g[1 + A] + g[1 + D + A]; });
    return sum;
  }

  [[nodiscard]] Array<T, D> diffusing_flux(const Array<T, D>& velocity) const {
    Array<T, D> flux;
    unroll<D>([&]<int A>() { flux[A] = multiply_add(-value(), velocity[A], g[1 + A] - g[1 + D + A]); });
    return flux;
  }

  // The highest rate that keeps a front from ringing. A front that is sharper than the cells can hold is spread to a
  // cell Peclet number of about 10, and a smooth one by next to nothing. `scale` is 1 over the scalar's range.
  [[nodiscard]] T calming_rate(const Array<T, D>& velocity, T scale) const {
    constexpr double strength = 4000;
    const Array<T, D> flux = diffusing_flux(velocity);
    T steepness{};
    T speed{};
    unroll<D>([&]<int A>() {
      steepness = multiply_add(scale * flux[A], scale * flux[A], steepness);
      speed = multiply_add(velocity[A], velocity[A], speed);
    });
    return reciprocal(minimum(multiply_add(splat<T>(strength) * speed, steepness, splat<T>(0.5)), splat<T>(0.6)));
  }

  // Two relaxation times. The flux relaxes a little more slowly along the flow, which cancels the error of a linear
  // equilibrium. `drift` is a flux that it relaxes towards.
  void collide(const Array<T, D>& velocity, T odd_rate, T even_rate, T source, const Array<T, D>& drift) {
    const T before = value();
    const Array<T, D> flux = diffusing_flux(velocity);
    T along{};
    unroll<D>([&]<int A>() { along = multiply_add(velocity[A], flux[A], along); });
    const T carried = multiply_add(2 * odd_rate * (2 - odd_rate), along, before + source);
    g[0] += source;
    unroll<D>([&]<int A>() {
      const T sum = g[1 + A] + g[1 + D + A];
      const T change = multiply_add(even_rate, multiply_add(splat<T>(0.25), before, -sum), splat<T>(0.25) * source);
      g[0] -= change;
      set_pair<A>(sum + change,
                  multiply_add(carried, velocity[A], multiply_add(odd_rate, drift[A] - flux[A], flux[A])));
    });
  }

  template <int A>
  void set_pair(T sum, T difference) {
    g[1 + A] = splat<T>(0.5) * (sum + difference);
    g[1 + D + A] = splat<T>(0.5) * (sum - difference);
  }
};

// Where two phases meet. The phase obeys the conservative Allen-Cahn equation at tau 1, so its own flux gives its
// gradient with no look at a neighbour (Geier, Fakhari and Lee, 2015).
template <int D, class T>
struct Interface {
  Array<T, D> sharpening;
  Tensor<D, T> capillary_stress;  // its traceless part

  static Interface of(const Scalar<D, T>& phase, const Array<T, D>& velocity, T surface_tension) {
    constexpr double mobility = 1.0 / 8;
    const Array<T, D> flux = phase.diffusing_flux(velocity);
    T squares = splat<T>(1e-20);
    unroll<D>([&]<int A>() { squares = multiply_add(flux[A], flux[A], squares); });
    const T length = quick_root(squares);
    const T value = phase.value();
    const T sharpening = splat<T>(4 * mobility / interface_width) * value * (1 - value);
    const T tension = surface_tension * 4 * (length + sharpening);

    Array<T, D> normal;
    Interface found;
    unroll<D>([&]<int A>() {
      normal[A] = -flux[A] * reciprocal(length);
      found.sharpening[A] = sharpening * normal[A];
    });
    T trace{};
    unroll<D>([&]<int A>() { trace = multiply_add(normal[A], normal[A], trace); });
    unroll<D * D>([&]<int K>() {
      const T isotropic = K / D == K % D ? trace * splat<T>(1.0 / D) : T{};
      found.capillary_stress[K / D][K % D] = tension * multiply_add(normal[K / D], normal[K % D], -isotropic);
    });
    return found;
  }
};

// Fills the scalars' channels that come from solids. A value is interpolated from the wall to the middle of the link.
// That is damped as the flow is but more strongly, since the collision gives next to none at a high Peclet number.
// A carrier's channels come first, since what it would bring at the wall's value is no part of the interpolation.
template <class Model, class T, int N, class Sent>
inline void bound_scalars(Array<T, N>& f, IntegerOf<T> blocked, IntegerOf<T> cell, const Links* all, const Sent& sent) {
  using C = Channels<Model>;
  unroll<C::size - C::of_flow>([&]<int Turn>() {
    constexpr int I = C::size - 1 - Turn;
    constexpr int own = (I - C::of_flow) % C::of_scalar;
    if constexpr (own != 0) {
      constexpr int opposite = own > C::dimensions ? I - C::dimensions : I + C::dimensions;
      constexpr int direction = C::direction(I);
      constexpr int bit = word::test_for(direction);
      constexpr int to_carrier = Model::has_carrier ? C::first_of_carrier + own - I : 0;
      const auto applies = (blocked & bit) != 0;
      if (!any(applies)) return;
      const T held = f[I];
      T at_middle = splat<T>(0.25) * held;
      if (Model::has_curved_walls && I < C::first_of_carrier && any((cell & word::linked) != 0)) {
        const auto less_carried = [&](T population, T of_carrier) {
          return to_carrier != 0 ? multiply_add(-held, of_carrier, population) : population;
        };
        const T arrived = less_carried(f[opposite], f[opposite + to_carrier]);
        const T inwards = less_carried(sent.get(I), sent.get(I + to_carrier));
        const T outwards = less_carried(sent.get(opposite), sent.get(opposite + to_carrier));
        const LinkReader<T> links(cell, all);
        const T lean = links.lean(direction);
        const T central = multiply_add(lean, at_middle - (arrived + inwards), at_middle);
        const T carried_on = multiply_add(splat<T>(2), outwards, inwards - arrived);
        at_middle = select((links.read(&Links::curved) & bit) != 0,
                           multiply_add(splat<T>(0.5) * maximum(lean, T{}), carried_on - central, central), at_middle);
      }
      if constexpr (to_carrier != 0)
        at_middle = multiply_add(held, f[I + to_carrier] + sent.get(opposite + to_carrier), at_middle);
      f[I] = select(applies, returned_scalar(held, at_middle, sent.get(opposite), sent.get(I)), held);
    }
  });
}

}  // namespace sim::lattice
