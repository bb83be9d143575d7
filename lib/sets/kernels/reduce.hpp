#pragma once

#include "core/kernels/math.hpp"
#include "core/kernels/random.hpp"
#include "sets/kernels/walk.hpp"

// A reduction splits its items into parts whose number depends on nothing but the item count and the backend, and
// takes each part in order. So its bits do not depend on the launch shape or the thread count.
namespace sim::sets {

// The greatest of no values.
constexpr double lowest = -0x1.fffffffffffffp1023;

struct ReduceArguments {
  const double* in;  // for Fold: the parts of an earlier pass
  double* out;       // the terms of one part lie together
  Int64 items;
  Int64 parts;
};

inline double combine(bool is_sum, double total, double value) {
  return is_sum ? total + value : maximum(total, value);
}

// The first `Terms::sums` terms are added, and the rest keep their greatest value.
// `each(first, end, add)` calls add(values, item) for those items in turn.
template <class Terms, class Block, class Each>
inline void reduce_parts(const Block& block, const ReduceArguments& arguments, Each each) {
  block.for_each_run(arguments.parts, [&](Int64 first_part, Int64 end_part) {
    for (Int64 part = first_part; part < end_part; ++part) {
      Array<double, Terms::count> totals;
      for (int term = 0; term < Terms::count; ++term) totals[term] = term < Terms::sums ? 0 : lowest;
      const auto add = [&](const Array<double, Terms::count>& values, Int64 /*item*/) {
#pragma GCC unroll 64
        for (int term = 0; term < Terms::count; ++term)
          totals[term] = combine(term < Terms::sums, totals[term], values[term]);
      };
      if constexpr (Block::interleaves) {
        for (Int64 item = part; item < arguments.items; item += arguments.parts) each(item, item + 1, add);
      } else {
        const Int64 length = divide_up(arguments.items, arguments.parts);
        each(part * length, smaller((part + 1) * length, arguments.items), add);
      }
      for (int term = 0; term < Terms::count; ++term) arguments.out[part * Terms::count + term] = totals[term];
    }
  });
}

template <class Element, class Terms>
struct Reduce {
  struct Arguments : ReduceArguments {
    typename Element::Arguments elements;
  };
  using Numbers = Array<double, Terms::number_count>;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    reduce_parts<Terms>(block, arguments, [&](Int64 first, Int64 end, auto add) {
      walk_terms<Element, Terms>(arguments.elements, numbers.items, first, end, add);
    });
  }
};

template <class Terms>
struct Fold {
  using Arguments = ReduceArguments;
  using Numbers = double;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& /*numbers*/) {
    reduce_parts<Terms>(block, arguments, [&](Int64 first, Int64 end, auto add) {
      for (Int64 part = first; part < end; ++part) {
        Array<double, Terms::count> values;
        for (int term = 0; term < Terms::count; ++term) values[term] = arguments.in[part * Terms::count + term];
        add(values, part);
      }
    });
  }
};

}  // namespace sim::sets
