#pragma once

#include "core/kernels/array.hpp"

// Prefix sums and copies, with which arrays change their length in an order that is the same in every run.
namespace sim::particles {

// Values are summed in runs of 32, and those runs likewise in groups, level upon level.
constexpr int prefix_bits = 5;
constexpr int prefix_fan = 1 << prefix_bits;
constexpr int group_levels = 3;

struct PrefixArguments {
  UInt64* values;
  UInt64* runs;
  Array<UInt64, group_levels>* groups;        // zeros
  Array<UInt64, group_levels>* spent_groups;  // of the sum before this, which are zeroed for the next
  int count;
  int spent_count;
};

struct OverRuns {
  using Arguments = PrefixArguments;
  static int items(const Arguments& sum) { return divide_up(sum.count, prefix_fan); }

  // All are read before any is used, so that the waits for memory overlap.
  static Array<UInt64, prefix_fan> values_of(const Arguments& sum, int run) {
    Array<UInt64, prefix_fan> values;
    unroll<prefix_fan>(
        [&]<int I>() { values[I] = I < sum.count - run * prefix_fan ? sum.values[run * prefix_fan + I] : 0; });
    return values;
  }
};

struct SumRuns : OverRuns {
  template <class Block>
  static void run(const Block& block, const Arguments& sum, int run) {
    const Array<UInt64, prefix_fan> values = values_of(sum, run);
    UInt64 total = 0;
    unroll<prefix_fan>([&]<int I>() { total += values[I]; });
    sum.runs[run] = total;
    unroll<group_levels>([&]<int Height>() {
      // Nothing comes after the last group, so nothing needs its sum.
      constexpr int shift = (Height + 1) * prefix_bits;
      if (run >> shift < (items(sum) - 1) >> shift) block.atomic_add(&sum.groups[run >> shift][Height], total);
    });
    for (int group = run; group < sum.spent_count; group += items(sum)) sum.spent_groups[group] = {};
  }
};

struct SpreadRuns : OverRuns {
  template <class Block>
  static void run(const Block& /*block*/, const Arguments& sum, int run) {
    const Array<UInt64, prefix_fan> values = values_of(sum, run);
    UInt64 before = 0;
#pragma unroll 8
    for (int other = run - run % prefix_fan; other < run; ++other) before += sum.runs[other];
    unroll<group_levels>([&]<int Height>() {
      const int own = run >> (Height + 1) * prefix_bits;
#pragma unroll 8
      for (int other = Height + 1 == group_levels ? 0 : own - own % prefix_fan; other < own; ++other)
        before += sum.groups[other][Height];
    });
    unroll<prefix_fan>([&]<int I>() {
      if (I < sum.count - run * prefix_fan) sum.values[run * prefix_fan + I] = before;
      before += values[I];
    });
  }
};

struct CopyArguments {
  int* to;
  const int* from;       // null for zeros
  const UInt64* places;  // if given, the prefix sums of which items to keep
  int count;
  int words;  // in an item
};

struct CopyItems {
  using Arguments = CopyArguments;
  static int items(const Arguments& copy) { return copy.count; }

  template <class Block>
  static void run(const Block& /*block*/, const Arguments& copy, int item) {
    if (copy.places != nullptr && copy.places[item] == copy.places[item + 1]) return;
    int* to = copy.to + (copy.places != nullptr ? copy.places[item] : item) * copy.words;
    for (int word = 0; word < copy.words; ++word)
      to[word] = copy.from != nullptr ? copy.from[Int64{item} * copy.words + word] : 0;
  }
};

// Numbers in ascending order.
struct Ledger {
  const int* numbers;
  int count;

  // How many are less than this.
  [[nodiscard]] int before(int number) const {
    int low = 0;
    for (int high = count; low < high;) {
      const int middle = (low + high) / 2;
      numbers[middle] < number ? low = middle + 1 : high = middle;
    }
    return low;
  }
};

}  // namespace sim::particles
