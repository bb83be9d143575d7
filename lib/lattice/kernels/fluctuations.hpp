#pragma once

#include "core/kernels/random.hpp"
#include "lattice/kernels/model.hpp"
#include "lattice/kernels/two_rates.hpp"

// Thermal noise in every moment that a collision does not conserve, so that all wavelengths have the same temperature
// (Adhikari, Stratford, Cates and Wagner, 2005).
namespace sim::lattice {

template <class T>
struct BitsLike {
  using Type = UInt32;
};

#ifndef __CUDACC_RTC__
template <Vectorised T>
struct BitsLike<T> {
  using Type = Vector<UInt32, lane_count<T>>;
};
#endif

// Single precision must hold the step and the seed, so each comes as two whole numbers of this many bits.
constexpr int key_part_bits = 20;

// The rates at which a collision relaxes the stress, the other even moments and the odd ones.
template <class T>
struct RelaxationRates {
  T stress;
  T even;
  T odd;
};

// Uniform draws whose variances are the stencil's weights. `given` is the variance of a unit density's populations,
// then the step and the seed, each with its low part first.
template <class S, class T>
inline Populations<S, T> draw_populations(const Site<T>& site, const Array<T, 5>& given) {
  using Bits = typename BitsLike<T>::Type;
  constexpr int draws_in_block = 8;
  constexpr UInt32 fluid_site = 0x7F000000;
  const auto whole = [&](int number) { return static_cast<UInt32>(lane(given[number], 0)); };
  Array<Bits, 4> counter{};
  unroll<S::dimensions>([&]<int A>() { counter[A] = convert<Bits>(convert<IntegerOf<T>>(site.position[A])); });

  Populations<S, T> drawn;
  unroll<divide_up(S::size, draws_in_block)>([&]<int Block>() {
    counter[3] = splat<Bits>(whole(1) | Block << key_part_bits);
    const Array<Bits, 4> bits = philox<Bits>(counter, {whole(3) | whole(4) << key_part_bits, fluid_site + whole(2)});
    unroll<smaller(S::size, (Block + 1) * draws_in_block), Block * draws_in_block>([&]<int I>() {
      constexpr double variance = 12 * S::weight(I) * 0x1p-32;
      const T centred =
          convert<T>(convert<IntegerOf<T>>(bits[I % draws_in_block / 2] >> (I % 2 * 16) & 0xFFFF)) - splat<T>(32767.5);
      drawn[I] = centred * splat<T>(square_root(static_cast<ScalarOf<T>>(variance)));
    });
  });
  return drawn;
}

// A moment that keeps 1 - rate of itself needs noise with rate*(2 - rate) of its variance.
template <class S, class T, int D = S::dimensions>
inline void add_fluctuations(Populations<S, T>& g, const Site<T>& site, const Array<T, 5>& given, T density,
                             const RelaxationRates<T>& rates) {
  const auto spread = [&](T rate) { return quick_root(maximum(given[0] * density * rate * (2 - rate), T{})); };
  const Populations<S, T> drawn = draw_populations<S>(site, given);
  const Moments<D, T> m = moments_of<S>(drawn);
  const Array<T, D> momentum = part_of<1, D>(m.values);
  const T even_spread = spread(rates.even);
  const T odd_spread = spread(rates.odd);

  constexpr double rest_share = S::template mass_share<ScalarOf<T>>(0);
  g[0] += even_spread * (drawn[0] - splat<T>(rest_share) * m.values[0]);
  unroll<S::pairs + 1, 1>([&]<int I>() {
    constexpr double mass_share = S::template mass_share<ScalarOf<T>>(I);
    constexpr double momentum_share = S::template momentum_share<ScalarOf<T>>(I);
    const T even = splat<T>(0.5) * (drawn[I] + drawn[I + S::pairs]) - splat<T>(mass_share) * m.values[0];
    const T odd =
        splat<T>(0.5) * (drawn[I] - drawn[I + S::pairs]) - splat<T>(momentum_share) * along_direction<S, I>(momentum);
    g[I] += even_spread * even + odd_spread * odd;
    g[I + S::pairs] += even_spread * even - odd_spread * odd;
  });
  add_stress<S>(g, viscous_stress(m, Flow<D, T, false>{}), spread(rates.stress) - even_spread);
}

}  // namespace sim::lattice
