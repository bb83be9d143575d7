#pragma once

#include "core/kernels/draws.hpp"
#include "sets/kernels/user_fields.hpp"

namespace sim::sets {

struct EditArguments {
  double* changes;  // between two passes: by result and then by element
  Int64 count;
  Int64 step;
  UInt64* fault;
  Array<UInt32, 2> key;
};

// A kernel that looks at other elements takes two passes, so that none sees another's changes.
enum class EditPass { whole, propose, apply };

// A user's kernel over an engine's elements. For each result, `Code::run` gives its value before and after, and then
// what its setter is to be given.
template <class Subject, class Code, EditPass Pass>
struct Edit {
  struct Arguments : EditArguments {
    typename Subject::Arguments elements;
  };
  using Numbers = Array<double, Code::number_count>;
  // NaN for no change.
  using Changes = Array<double, Code::results>;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    block.for_each_run(arguments.count, [&](Int64 first, Int64 end) {
      for (Int64 number = first; number < end; ++number) {
        Subject element(arguments.elements, numbers.items, number);
        Changes changes;
        if constexpr (Pass != EditPass::apply) changes = propose(block, arguments, numbers, element);
        unroll<Code::results>([&]<int K>() {
          if constexpr (Pass == EditPass::propose) arguments.changes[K * arguments.count + number] = changes[K];
          if constexpr (Pass == EditPass::apply) changes[K] = arguments.changes[K * arguments.count + number];
        });
        if constexpr (Pass != EditPass::propose) apply(changes, element);
      }
    });
  }

 private:
  template <class Block>
  static Changes propose(const Block& block, const Arguments& arguments, const Numbers& numbers,
                         const Subject& element) {
    Array<double, 3 * Code::results> values{};
    if (Code::template is_member<double>(element, numbers.items)[0] != 0) {
      const Draws<double> draws{arguments.key, element.identity(), arguments.step};
      values = Code::template run<double>(element, numbers.items, draws);
    }
    Changes changes;
    unroll<Code::results>([&]<int K>() {
      const double before = values[3 * K];
      const double after = values[3 * K + 1];
      // NOLINTNEXTLINE(misc-redundant-expression): an absent body's NaN may stay
      const bool is_changed = before != after && (before == before || after == after);
      changes[K] = is_changed ? values[3 * K + 2] : __builtin_bit_cast(double, ~UInt64{});
      if (is_changed && is_not_finite(changes[K]))
        block.atomic_max(arguments.fault, Fault::report(element.identity(), K));
    });
    return changes;
  }

  static void apply(const Changes& changes, Subject& element) {
    bool is_changed = false;
    unroll<Code::results>([&]<int K>() {
      if (is_not_finite(changes[K])) return;
      Code::set(Index<K>{}, element, changes[K]);
      is_changed = true;
    });
    if (is_changed) element.finish();
  }
};

}  // namespace sim::sets
