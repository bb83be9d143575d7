#pragma once

#include "lattice/kernels/model.hpp"
#include "lattice/kernels/two_rates.hpp"

// Masks that need more than half-way bounce-back. Each uses only what its own cell sent and what streamed in.
namespace sim::lattice {

// What lies across each link of one cell. The sets have word::blocked(i) for the direction i that would arrive.
struct Links {
  static constexpr int whole_link = 1 << 15;
  // In a slip link's detail, above its axis: the link that would feed it is not a slip link.
  static constexpr int ends_slip = 8;

  int blocked;
  int curved;
  int damped;  // of those, where the wall is nearer than half-way
  int slip;
  int open;
  Array<unsigned short, 26> detail;  // of direction i at i - 1; the way to a curved wall, or the bit of the axis that a
                                     // slip wall is normal to
};

// Adds in the lanes whose word has a bit set.
template <int Bit, class T>
inline T add_where(IntegerOf<T> word, T sum, T term) {
#if defined(__AVX512F__) && !defined(__clang__)
  // GCC would take three instructions to test the bit.
  if constexpr (sizeof(T) == 64 && lane_count<T> == 16) {
    static constexpr int bit = Bit;
    unsigned short is_set = 0;
    asm("vptestmd %2%{1to16%}, %1, %0" : "=Yk"(is_set) : "v"(word), "m"(bit));
    constexpr int current_rounding = 4;
    return __builtin_ia32_addps512_mask(sum, term, sum, is_set, current_rounding);
  }
#endif
  return select((word & Bit) != 0, sum + term, sum);
}

// The Links of a cell, or of each lane. Number 0 has none.
template <class T>
class LinkReader {
  using Word = IntegerOf<T>;

 public:
  LinkReader(Word cell, const Links* all)
      : all_(all),
        number_(select((cell & word::linked) != 0, cell >> word::dynamics_bits & word::most_links, Word{})) {}

  [[nodiscard]] Word read(int Links::* set) const {
    return per_lane([&](auto number) { return all_[number].*set; }, number_);
  }

  [[nodiscard]] Word detail(int direction) const {
    return per_lane([&](auto number) -> int { return all_[number].detail[direction - 1]; }, number_);
  }

  // (1 - 2q)/(1 + 2q), for a wall at q of the way along the link.
  [[nodiscard]] T lean(int direction) const {
    const T way = convert<T>(detail(direction));
    const T half = splat<T>(Links::whole_link / 2.0);
    return (half - way) * reciprocal(half + way);
  }

 private:
  const Links* all_;
  Word number_;
};

// The share of a damped link's population that is carried on from the fluid, in place of being reflected. Without it, a
// wall close to a cell's centre rings from step to step, and one that moves makes that grow.
constexpr double wall_damping = 0.125;

// Ginzburg's central linear interpolation, damped, as a correction to half-way bounce-back. It does not quite conserve
// mass: see MassKeeper.
template <class S, class T, int N, class Sent>
inline void interpolate_walls(Array<T, N>& f, const LinkReader<T>& links, const Sent& sent) {
  const auto curved = links.read(&Links::curved);
  if (!any(curved != 0)) return;
  unroll<S::size, 1>([&]<int I>() {
    constexpr int opposite = S::opposite(I);
    constexpr int bit = word::test_for(I);
    const auto applies = (curved & bit) != 0;
    if (!any(applies)) return;
    const T lean = links.lean(I);
    const T central = multiply_add(lean, f[opposite] - sent.get(I) + f[I], f[I]);
    const T carried_on = multiply_add(splat<T>(-2), sent.get(opposite), f[opposite] + sent.get(I));
    const T damped = multiply_add(splat<T>(wall_damping), carried_on - central, central);
    f[I] = select(applies, select(lean > 0, damped, central), f[I]);
  });
}

// What is carried on holds what the collision gave to its direction less its opposite, `gained<I>()`. Taking that from
// what the wall will reflect leaves the damping nothing to do in a steady flow.
template <class S, class T, class Gained, class Out>
inline void offset_damping(const LinkReader<T>& links, Gained gained, const Out& out) {
  const auto damped = links.read(&Links::damped);
  if (!any(damped != 0)) return;
  unroll<S::pairs + 1, 1>([&]<int I>() {
    constexpr int opposite = S::opposite(I);
    constexpr int bit = word::test_for(I);
    constexpr int opposite_bit = word::test_for(opposite);
    const T offset = splat<T>(wall_damping / (1 - 2 * wall_damping)) * gained.template operator()<I>();
    out.set(opposite, add_where<bit>(damped, out.get(opposite), -offset));
    out.set(I, add_where<opposite_bit>(damped, out.get(I), offset));
  });
}

// A mirror would return what a neighbour sent. For a slip mask that is rebuilt from what this cell sent the same way,
// and from how the two cells differ in the direction along the wall.
template <class S, class T, int N, class Sent>
inline void reflect_from_slip(Array<T, N>& f, const LinkReader<T>& links, const Sent& sent) {
  const auto slip = links.read(&Links::slip);
  if (!any(slip != 0)) return;
  unroll<S::size, 1>([&]<int I>() {
    constexpr int bit = word::test_for(I);
    if (S::length_squared(I) == 1 || !any((slip & bit) != 0)) return;
    const auto detail = select((slip & bit) != 0, links.detail(I), IntegerOf<T>{});
    unroll<S::dimensions>([&]<int Normal>() {
      if constexpr (S::c(I, Normal) != 0 && S::length_squared(I) > 1) {
        constexpr int along = S::scaled(I, 1 << Normal, 0);
        constexpr int mirrored = S::scaled(I, 1 << Normal, -1);
        constexpr int opposite = S::opposite(I);
        constexpr int against = S::opposite(along);
        constexpr double ratio = S::weight(I) / S::weight(along);
        const auto ends = (detail & Links::ends_slip) != 0;
        const T difference = f[along] - select(ends, sent.get(against), sent.get(along));
        const T own = select(ends, sent.get(opposite), sent.get(mirrored));
        f[I] = select((detail & 7) == 1 << Normal, multiply_add(splat<T>(ratio), difference, own), f[I]);
      }
    });
  });
}

// The loss of pressure that flow back in through an outlet meets. Without it, a strong vortex would draw energy from
// beyond the box as it leaves.
template <class T>
inline T backflow_loss(T speed) {
  return 6 * speed * speed;
}

// Below tau 0.51 the stress at an outlet is more and more noise, and feeding it all back would be unstable.
template <class T>
inline T trust_in_stress(T rate) {
  return minimum(multiply_add(splat<T>(100), reciprocal(rate), splat<T>(-50)), splat<T>(1));
}

// Replaces what leaves for an outlet mask with what should bounce back: the cell's own populations, carried half a link
// on by its shear stress. The outlet adds its pressure, and the cell takes away its own.
template <class Model, class T, class CellFlow, class Out, int D>
inline void open_to_masks(IntegerOf<T> open, const CellFlow& flow, Tensor<D, T> stress, T rate, const Out& out) {
  using S = typename Model::Stencil;
  T backflow{};
  unroll<S::size, 1>([&]<int I>() {
    constexpr int bit = word::test_for(I);
    if constexpr (Model::resists_backflow && S::length_squared(I) == 1)
      backflow = select((open & bit) != 0, maximum(backflow, along_direction<S, I>(flow.velocity)), backflow);
  });
  const T excess_density = flow.excess_density + backflow_loss(backflow);
  const T trusted = trust_in_stress(rate);
  unroll<D * D>([&]<int K>() { stress[K / D][K % D] *= K / D == K % D ? rate - 1 : rate - 1 + trusted; });
  unroll<S::size, 1>([&]<int I>() {
    constexpr int opposite = S::opposite(I);
    constexpr int bit = word::test_for(I);
    constexpr double weight = S::weight(I);
    const auto applies = (open & bit) != 0;
    if (!any(applies)) return;
    const T advected = multiply_add(splat<T>(2), along_direction<S, I>(flow.velocity), splat<T>(1));
    const T carried = multiply_add(share_of_stress<S, I>(stress), advected, out.get(I));
    out.set(opposite, select(applies, multiply_add(splat<T>(-2 * weight), excess_density, carried), out.get(opposite)));
  });
}

}  // namespace sim::lattice
