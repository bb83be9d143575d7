#pragma once

#include "core/kernels/lanes.hpp"

#ifndef __CUDACC_RTC__
#include "device/cpu/kernels/vector.hpp"
#endif

namespace sim::sets {

// Such a type stands for several elements in a row, one in each lane of its variables. It has `walk(arguments, first,
// end, visit)`, which calls visit(place, number of the first) for places that it is built from and that have a `count`.
template <class Element>
concept HasLanes = Vectorised<typename Element::Number>;

// Calls visit<T>(element, number, count) until it has met all the elements in [first, end). `T` is the type of their
// variables, and `count` the lanes that hold one.
template <class Element, class Visit>
inline void walk(const typename Element::Arguments& arguments, const double* numbers, Int64 first, Int64 end,
                 Visit visit) {
  if constexpr (HasLanes<Element>) {
    Element::walk(arguments, first, end, [&](const auto& place, Int64 number) {
      Element element(arguments, numbers, place);
      visit.template operator()<typename Element::Number>(element, number, place.count);
    });
  } else if constexpr (requires { typename Element::Memo; }) {
    // What one element has found out may serve the next.
    typename Element::Memo memo;
    for (Int64 number = first; number < end; ++number) {
      Element element(arguments, numbers, number, memo);
      visit.template operator()<double>(element, number, 1);
    }
  } else {
    for (Int64 number = first; number < end; ++number) {
      Element element(arguments, numbers, number);
      visit.template operator()<double>(element, number, 1);
    }
  }
}

// Calls visit(values, number) with the `Terms::values` of each element in turn.
template <class Element, class Terms, class Visit>
inline void walk_terms(const typename Element::Arguments& arguments, const double* numbers, Int64 first, Int64 end,
                       Visit visit) {
  walk<Element>(arguments, numbers, first, end, [&]<class T>(const Element& element, Int64 number, int count) {
    const Array<T, Terms::count> values = Terms::template values<T>(element, numbers);
    if constexpr (Vectorised<T>) {
      for (int i = 0; i < count; ++i) {
        Array<double, Terms::count> own;
#pragma GCC unroll 64
        for (int term = 0; term < Terms::count; ++term) own[term] = values[term][i];
        visit(own, number + i);
      }
    } else {
      visit(values, number);
    }
  });
}

// On the CPU a copy, which no store can alias, so that what follows from it is worked out once and not in every turn.
#ifdef __CUDACC_RTC__
template <class Value>
using Held = const Value&;
#else
template <class Value>
using Held = const Value;
#endif

}  // namespace sim::sets
