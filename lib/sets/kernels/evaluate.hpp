#pragma once

#include "core/kernels/math.hpp"
#include "core/kernels/random.hpp"
#include "sets/kernels/walk.hpp"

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
      const bool is_listed = arguments.listed != nullptr;
      const Int64 length = is_listed ? 1 : end - first;
      for (Int64 item = first; item < end; item += length) {
        const Int64 start = is_listed ? arguments.listed[item] : arguments.first + item;
        walk_terms<Element, Terms>(
            arguments.elements, numbers.items, start, start + length, [&](const auto& values, Int64 number) {
              Out* out = static_cast<Out*>(arguments.out) + (item + number - start) * Terms::count;
              for (int term = 0; term < Terms::count; ++term) out[term] = static_cast<Out>(values[term]);
            });
      }
    });
  }
};

}  // namespace sim::sets
