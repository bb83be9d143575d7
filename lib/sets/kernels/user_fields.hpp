#pragma once

#include "core/kernels/array.hpp"

namespace sim::sets {

// The fields that a user has added to some elements: a column for each, in the order of the elements' ids.
struct FieldColumns {
  void* data;
  Int64 stride;

  template <class Stored = double>
  [[nodiscard]] Stored& at(int field, Int64 id) const {
    return static_cast<Stored*>(data)[field * stride + id];
  }
};

template <class T>
inline auto is_not_finite(T value) {
  return value * 0 != 0;
}

// A kernel that goes wrong reports one number. Of several the greatest is kept, so it is the same in every run.
struct Fault {
  static constexpr int result_bits = 12;

  static UInt64 report(Int64 id, int result) { return (static_cast<UInt64>(id) + 1) << result_bits | result; }
  static Int64 id(UInt64 report) { return static_cast<Int64>(report >> result_bits) - 1; }
  static int result(UInt64 report) { return static_cast<int>(report % (1 << result_bits)); }
};

}  // namespace sim::sets
