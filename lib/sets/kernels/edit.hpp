#pragma once

#include "core/kernels/draws.hpp"
#include "sets/kernels/user_fields.hpp"

// A user's kernel over an engine's elements takes two passes, so that no element sees another's changes.
namespace sim::sets {

struct EditArguments {
  double* changes;  // by result and then by element; NaN for no change
  Int64 count;
  Int64 step;
  UInt64* fault;
  Array<UInt32, 2> key;
};

template <class Subject, class Code>
struct Edit {
  struct Arguments : EditArguments {
    typename Subject::Arguments elements;
  };
  using Numbers = Array<double, Code::number_count>;
};

// For each result, `Code::run` gives its value before and after, and then what its setter is to be given.
template <class Subject, class Code>
struct Propose : Edit<Subject, Code> {
  using Base = Edit<Subject, Code>;

  template <class Block>
  static void run(const Block& block, const typename Base::Arguments& arguments,
                  const typename Base::Numbers& numbers) {
    block.for_each_run(arguments.count, [&](Int64 first, Int64 end) {
      for (Int64 number = first; number < end; ++number) {
        const Subject element(arguments.elements, numbers.items, number);
        Array<double, 3 * Code::results> values{};
        if (Code::template is_member<double>(element, numbers.items)[0] != 0) {
          const Draws<double> draws{arguments.key, element.identity(), arguments.step};
          values = Code::template run<double>(element, numbers.items, draws);
        }
        unroll<Code::results>([&]<int K>() {
          const double before = values[3 * K];
          const double after = values[3 * K + 1];
          // NOLINTNEXTLINE(misc-redundant-expression)
          const bool is_changed = before != after && (before == before || after == after);
          if (is_changed && is_not_finite(values[3 * K + 2]))
            block.atomic_max(arguments.fault, Fault::report(element.identity(), K));
          arguments.changes[K * arguments.count + number] =
              is_changed ? values[3 * K + 2] : __builtin_bit_cast(double, ~UInt64{});
        });
      }
    });
  }
};

template <class Subject, class Code>
struct Apply : Edit<Subject, Code> {
  using Base = Edit<Subject, Code>;

  template <class Block>
  static void run(const Block& block, const typename Base::Arguments& arguments,
                  const typename Base::Numbers& numbers) {
    if (*arguments.fault != 0) return;
    block.for_each_run(arguments.count, [&](Int64 first, Int64 end) {
      for (Int64 number = first; number < end; ++number) {
        Array<double, Code::results> changes;
        bool has_any = false;
        unroll<Code::results>([&]<int K>() {
          changes[K] = arguments.changes[K * arguments.count + number];
          has_any |= !is_not_finite(changes[K]);
        });
        if (!has_any) continue;
        Subject element(arguments.elements, numbers.items, number);
        unroll<Code::results>([&]<int K>() {
          if (!is_not_finite(changes[K])) Code::set(Index<K>{}, element, changes[K]);
        });
        element.finish();
      }
    });
  }
};

}  // namespace sim::sets
