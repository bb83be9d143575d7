#pragma once

#include "core/kernels/math.hpp"
#include "core/kernels/random.hpp"
#include "sets/kernels/walk.hpp"

// Sums values by bin in fixed point, where the order of the additions cannot matter.
namespace sim::sets {

constexpr int limbs = 4;
// Small enough for 2^39 values in one bin.
constexpr double limb_size = 1 << 24;

// A bin holds its count, and then for each value these words.
struct BinnedSum {
  Array<UInt64, limbs> limb;  // the first in units of the value's scale over `limb_size`, and so on down
  UInt64 not_finite;
};

struct BinArguments {
  UInt64* greatest;  // for each value, the bits of its greatest finite size
  UInt64* words;     // null in the pass that finds `greatest`
  Int64 count;
  Int64 copies;  // of all bins, so that threads seldom wait for each other
  Int64 bins;    // and one more, which counts the members that are in none
  double low;
  double high;
};

// A power of two that is greater than a size, given as its bits.
inline double scale_above(UInt64 size) {
  return __builtin_bit_cast(double, smaller((size >> 52) + 1, UInt64{2046}) << 52);
}

constexpr Int64 words_per_bin(Int64 values) { return 1 + values * (limbs + 1); }

// The terms are whether the element counts, its place along the bins, and then the values.
template <class Element, class Terms>
struct Bin {
  struct Arguments : BinArguments {
    typename Element::Arguments elements;
  };
  using Numbers = Array<double, Terms::number_count>;
  static constexpr int values = Terms::count - 2;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    block.for_each_run(arguments.count, [&](Int64 first, Int64 end) {
      walk_terms<Element, Terms>(arguments.elements, numbers.items, first, end,
                                 [&](const auto& terms, Int64 /*number*/) {
                                   if (terms[0] != 0)
                                     add(block, arguments, bin_of(arguments, terms[1]), terms.items + 2);
                                 });
    });
  }

 private:
  // The last bin holds its upper edge too.
  static Int64 bin_of(const Arguments& arguments, double place) {
    if (!(place >= arguments.low && place <= arguments.high)) return arguments.bins;
    const double bin = (place - arguments.low) * static_cast<double>(arguments.bins) / (arguments.high - arguments.low);
    return smaller(static_cast<Int64>(bin), arguments.bins - 1);
  }

  template <class Block>
  static void add(const Block& block, const Arguments& arguments, Int64 bin, const double* value) {
    const int summed = bin < arguments.bins ? values : 0;
    if (arguments.words == nullptr) {
      for (int k = 0; k < summed; ++k) {
        if (value[k] * 0 == 0) block.atomic_max(arguments.greatest + k, __builtin_bit_cast(UInt64, ::fabs(value[k])));
      }
      return;
    }
    UInt64* count =
        arguments.words + (block.worker() % arguments.copies * (arguments.bins + 1) + bin) * words_per_bin(values);
    block.atomic_add(count, UInt64{1});
    for (int k = 0; k < summed; ++k) {
      BinnedSum& sum = reinterpret_cast<BinnedSum*>(count + 1)[k];
      if (value[k] * 0 != 0) block.atomic_add(&sum.not_finite, UInt64{1});
      double rest = value[k] * 0 == 0 ? value[k] / scale_above(arguments.greatest[k]) : 0;
      for (int limb = 0; limb < limbs && rest != 0; ++limb) {
        const auto whole = static_cast<Int64>(rest * limb_size);
        block.atomic_add(&sum.limb[limb], static_cast<UInt64>(whole));
        rest = rest * limb_size - static_cast<double>(whole);
      }
    }
  }
};

}  // namespace sim::sets
