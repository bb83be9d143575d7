#pragma once

#include "core/kernels/math.hpp"
#include "core/kernels/random.hpp"

namespace sim {

// As many numbers of another type as `T` has lanes.
template <class T, class Scalar>
struct LanesLike {
  using Type = Scalar;
};

#ifndef __CUDACC_RTC__
template <Vectorised T, class Scalar>
struct LanesLike<T, Scalar> {
  using Type = Vector<Scalar, lane_count<T>>;
};
#endif

// Two elements side by side share each call of Philox. A GPU's thread that has both keeps the second's half here, for
// the first few sites of one kernel in one step.
struct SpareBits {
  static constexpr int sites = 4;

  Array<Array<UInt32, 2>, sites> words{};
  Array<int, sites> turns{-1, -1, -1, -1};
};

// The random numbers of a user's kernel, for one element at one step, or for a vector of elements in a
// row. They take no library function, so they have the same bits on every device.
template <class T>
struct Draws {
  using Words = typename LanesLike<T, UInt32>::Type;
  using Whole = typename LanesLike<T, int>::Type;
  using Single = typename LanesLike<T, float>::Type;

  Array<UInt32, 2> key;  // the seed, and the kernel's first site
  Int64 first_id;
  Int64 step;
  SpareBits* spare = nullptr;
  bool may_start_odd = false;

  // In (0, 1), with 52 random bits.
  [[nodiscard]] T uniform(int site, T turn) const {
    using Wide = typename LanesLike<T, UInt64>::Type;
    const Array<Words, 2> words = bits(site, turn);
    const Wide from_one_to_two = convert<Wide>(words[0]) << 20 | convert<Wide>(words[1] >> 12) | 0x3FF0000000000000;
    return __builtin_bit_cast(T, from_one_to_two) - (1 - 0x1p-53);
  }

  // Box and Muller's, with the digits of single precision. It reaches 6.7 standard deviations.
  [[nodiscard]] T normal(int site, T turn) const {
    const Array<Words, 2> words = bits(site, turn);
    const Single unit = polynomial(convert<Single>(__builtin_bit_cast(Whole, words[0] >> 1)), 0x1p-32F, 0x1p-31F);
    const Single side = convert<Single>(__builtin_bit_cast(Whole, words[1])) * 0x1p-31F;
    // A Chebyshev fit of sin(pi/2*side), which is distributed as the sine of any angle.
    const Single sine =
        side * polynomial(side * side, 1.57079632F, -0.64596376F, 0.0796899183F, -0.00467414384F, 0.000151671704F);
    return convert<T>(root(minus_twice_log(unit) + 1e-30F) * sine);
  }

 private:
  [[nodiscard]] Array<Words, 2> bits(int site, T turn) const {
    const auto turns = convert<Whole>(turn);
    if constexpr (Vectorised<T>) {
      Words lanes{};
      unroll<lane_count<T>>([&]<int I>() { lanes[I] = I; });
      if (may_start_odd) lanes += static_cast<UInt32>(first_id & 1);
      const Array<Words, 4> words = bits_of_pair(site, turns, lanes / 2);
      return {select(lanes % 2 == 0, words[0], words[2]), select(lanes % 2 == 0, words[1], words[3])};
    } else {
      const bool is_second = (first_id & 1) != 0;
      const bool is_kept = spare != nullptr && site < SpareBits::sites;
      if (is_kept && is_second && spare->turns[site] == turns) return spare->words[site];
      const Array<Words, 4> words = bits_of_pair(site, turns, 0);
      if (is_kept) spare->words[site] = {words[2], words[3]};
      if (is_kept) spare->turns[site] = turns;
      return {select(is_second, words[2], words[0]), select(is_second, words[3], words[1])};
    }
  }

  [[nodiscard]] Array<Words, 4> bits_of_pair(int site, Whole turns, Words pairs_on) const {
    const Int64 pair = first_id >> 1;
    return philox<Words>({splat<Words>(pair) + pairs_on, __builtin_bit_cast(Words, turns), splat<Words>(step),
                          splat<Words>((pair >> 32) | (step >> 32) << 12)},
                         {key[0], key[1] + site});
  }

  // Correctly rounded. On a GPU these are the steps of `sqrtf`, less its branch for numbers that cannot come here.
  static Single root(Single value) {
#ifdef __CUDACC_RTC__
    const float inverse = ::rsqrtf(value);
    const float guess = value * inverse;
    return fused(fused(-guess, guess, value), inverse * 0.5F, guess);
#else
    return square_root(value);
#endif
  }

  // A Chebyshev fit between the square roots of 1/2 and 2, after the power of two is taken out.
  static Single minus_twice_log(Single value) {
    constexpr int root_of_half = 0x3F3504F3;
    const Whole power = (__builtin_bit_cast(Whole, value) - root_of_half) >> 23;
    const Single rest = __builtin_bit_cast(Single, __builtin_bit_cast(Whole, value) - power * (1 << 23)) - 1;
    return fused(convert<Single>(power), splat<Single>(-1.38629436F),
                 rest * polynomial(rest, -1.99999995F, 0.999999928F, -0.666683866F, 0.500027044F, -0.399118667F,
                                   0.331559858F, -0.299548026F, 0.285385164F, -0.170666261F));
  }

  template <class... Rest>
  static Single polynomial([[maybe_unused]] Single x, float constant, Rest... rest) {
    if constexpr (sizeof...(rest) == 0) {
      return splat<Single>(constant);
    } else {
      return fused(polynomial(x, rest...), x, splat<Single>(constant));
    }
  }

  // Even on a CPU that has no such instruction.
  static Single fused(Single a, Single b, Single c) {
#ifdef __FMA__
    return multiply_add(a, b, c);
#else
    return per_lane([](float x, float y, float z) { return ::fmaf(x, y, z); }, a, b, c);
#endif
  }
};

}  // namespace sim
