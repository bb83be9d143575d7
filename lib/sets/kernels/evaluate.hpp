#pragma once

#include "core/kernels/math.hpp"
#include "core/kernels/random.hpp"

namespace sim::sets {

struct EvaluateArguments {
  void* out;            // the terms of one element lie together
  const Int64* listed;  // the elements to take; if null, a run of them from `first`
  Int64 first;
  Int64 count;
};

// Writes `Terms::values` for each of some elements.
template <class Element, class Terms, class Out>
struct Evaluate {
  struct Arguments : EvaluateArguments {
    typename Element::Arguments elements;
  };
  using Numbers = Array<double, Terms::number_count>;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    block.for_each_run(arguments.count, [&](Int64 first, Int64 end) {
      for (Int64 item = first; item < end; ++item) {
        const Int64 number = arguments.listed != nullptr ? arguments.listed[item] : arguments.first + item;
        const auto values =
            Terms::template values<double>(Element(arguments.elements, numbers.items, number), numbers.items);
        Out* out = static_cast<Out*>(arguments.out) + item * Terms::count;
        for (int term = 0; term < Terms::count; ++term) out[term] = static_cast<Out>(values[term]);
      }
    });
  }
};

}  // namespace sim::sets
