#pragma once

#include "core/kernels/array.hpp"

// Prefix sums and copies, with which arrays change their length in an order that is the same in every run.
namespace sim::particles {

constexpr int prefix_fan = 32;

struct PrefixArguments {
  UInt64* values;
  UInt64* runs;  // one for each `prefix_fan` values; null at the top level
  int count;
};

struct OverRuns {
  using Arguments = PrefixArguments;
  static int items(const Arguments& level) { return divide_up(level.count, prefix_fan); }

  // All are read before any is used, so that the waits for memory overlap.
  static Array<UInt64, prefix_fan> values_of(const Arguments& level, int run) {
    Array<UInt64, prefix_fan> values;
    unroll<prefix_fan>(
        [&]<int I>() { values[I] = I < level.count - run * prefix_fan ? level.values[run * prefix_fan + I] : 0; });
    return values;
  }
};

struct SumRuns : OverRuns {
  template <class Block>
  static void run(const Block& /*block*/, const Arguments& level, int run) {
    const Array<UInt64, prefix_fan> values = values_of(level, run);
    UInt64 total = 0;
    unroll<prefix_fan>([&]<int I>() { total += values[I]; });
    level.runs[run] = total;
  }
};

struct SpreadRuns : OverRuns {
  template <class Block>
  static void run(const Block& /*block*/, const Arguments& level, int run) {
    const Array<UInt64, prefix_fan> values = values_of(level, run);
    UInt64 before = level.runs != nullptr ? level.runs[run] : 0;
    unroll<prefix_fan>([&]<int I>() {
      if (I < level.count - run * prefix_fan) level.values[run * prefix_fan + I] = before;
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
