#pragma once

#include "core/kernels/draws.hpp"
#include "sets/kernels/user_fields.hpp"
#include "sets/kernels/walk.hpp"

// A user's kernel over an engine's elements. For each result, `Code::run` gives its value before and after, and then
// what its setter is to be given.
namespace sim::sets {

// What the setters are to be given, and a NaN for no change.
template <class Code, class T>
using Changes = Array<T, Code::results>;

template <class T>
inline T no_change() {
  return splat<T>(__builtin_bit_cast(double, ~UInt64{}));
}

// Calls refuse(lane, result) for each value that is not allowed.
template <class Code, class T, class Subject, class Mask, class Source, class Refuse>
inline Changes<Code, T> propose_changes(const Subject& element, const double* numbers, Mask is_live,
                                        const Source& draws, Refuse refuse) {
  auto is_member = is_live;
  if constexpr (!Code::takes_all) is_member = is_live && Code::template is_member<T>(element, numbers)[0] != 0;
  Array<T, 3 * Code::results> values{};
  if (Code::takes_all || any(is_member)) values = Code::template run<T>(element, numbers, draws);
  Changes<Code, T> changes;
  Array<Mask, Code::results> is_refused;
  Mask is_any_refused{};
  unroll<Code::results>([&]<int K>() {
    const T before = values[3 * K];
    const T after = values[3 * K + 1];
    // NOLINTNEXTLINE(misc-redundant-expression): an absent body's NaN may stay
    const auto is_changed = is_member && before != after && (before == before || after == after);
    is_refused[K] = is_changed && is_not_finite(values[3 * K + 2]);
    is_any_refused = is_any_refused || is_refused[K];
    changes[K] = select(is_changed && !is_refused[K], values[3 * K + 2], no_change<T>());
  });
  if (any(is_any_refused)) [[unlikely]] {
    unroll<Code::results>([&]<int K>() {
      for (int i = 0; i < lane_count<T>; ++i) {
        if (lane(is_refused[K], i) != 0) refuse(i, K);
      }
    });
  }
  return changes;
}

template <class T>
inline auto is_change(T value) {
  return value == value;  // NOLINT(misc-redundant-expression)
}

// A subject that names its `Number` is always called, and picks out the changes for itself.
template <class Code, class T, class Subject>
inline void apply_changes(const Changes<Code, T>& changes, Subject& element) {
  if constexpr (requires { typename Subject::Number; }) {
    unroll<Code::results>([&]<int K>() { Code::set(Index<K>{}, element, changes[K]); });
    element.finish();
  } else {
    bool is_changed = false;
    unroll<Code::results>([&]<int K>() {
      if (!is_change(changes[K])) return;
      Code::set(Index<K>{}, element, changes[K]);
      is_changed = true;
    });
    if (is_changed) element.finish();
  }
}

struct EditArguments {
  double* changes;  // between two passes: by result and then by element
  Int64 count;
  Int64 step;
  UInt64* fault;
  Array<UInt32, 2> key;
};

// A kernel whose elements could see each other's changes takes two passes.
enum class EditPass { whole, propose, apply };

template <class Subject, class Code, EditPass Pass>
struct Edit {
  struct Arguments : EditArguments {
    typename Subject::Arguments elements;
  };
  using Numbers = Array<double, Code::number_count>;

  template <class Block>
  static void run(const Block& block, const Arguments& given, const Numbers& numbers) {
    Held<Arguments> arguments = given;
    const auto edit = [&]<class T>(Subject& element, Int64 number, int count) {
      Changes<Code, T> changes;
      if constexpr (Pass != EditPass::apply) {
        const Int64 id = element.identity();
        Draws<T> draws{.key = arguments.key, .first_id = id, .step = arguments.step, .may_start_odd = true};
        changes = propose_changes<Code, T>(element, numbers.items, are_first<T>(count), draws, [&](int i, int result) {
          block.atomic_max(arguments.fault, Fault::report(id + i, result));
        });
      }
      if constexpr (Pass != EditPass::whole)
        unroll<Code::results>(
            [&]<int K>() { pass_on(changes[K], arguments.changes + K * arguments.count + number, count); });
      if constexpr (Pass != EditPass::propose) apply_changes<Code, T>(changes, element);
    };
    block.for_each_run(arguments.count, [&](Int64 first, Int64 end) {
      walk<Subject>(arguments.elements, numbers.items, first, end, edit);
    });
  }

 private:
  template <class T>
  static auto are_first([[maybe_unused]] int count) {
#ifndef __CUDACC_RTC__
    if constexpr (Vectorised<T>)
      return lane_numbers<IntegerOf<T>>() < count;
    else
#endif
      return true;
  }

  // From the first pass to the second.
  template <class T>
  static void pass_on(T& change, double* kept, [[maybe_unused]] int count) {
    if constexpr (!Vectorised<T>) {
      Pass == EditPass::propose ? * kept = change : change = *kept;
    } else {
#ifndef __CUDACC_RTC__
      if (Pass == EditPass::propose) store_first(kept, change, count);
      if (Pass == EditPass::apply) change = select(are_first<T>(count), load_vector<T>(kept), no_change<T>());
#endif
    }
  }
};

}  // namespace sim::sets
