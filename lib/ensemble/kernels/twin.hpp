#pragma once

#include "ensemble/kernels/numbers.hpp"

// Two vectors that act as one. A Kepler step is one long chain of dependent operations, and with two chains side by
// side a core has something to do while it waits. GCC would split a vector this wide, but not its comparisons.
namespace sim::ensemble {

template <class Half>
struct Twin {
  using Scalar = ScalarOf<Half>;

  Half low;
  Half high;

  Scalar& operator[](int i) { return reinterpret_cast<Scalar*>(this)[i]; }
  Scalar operator[](int i) const { return i < lane_count<Half> ? low[i] : high[i - lane_count<Half>]; }

  friend Twin operator-(Twin a) { return {-a.low, -a.high}; }
  friend Twin operator!(Twin a) { return {!a.low, !a.high}; }

#define SIM_TWIN_OPERATOR(op)                                                                \
  friend auto operator op(Twin a, Twin b) { return join(a.low op b.low, a.high op b.high); } \
  friend auto operator op(Twin a, Scalar b) { return join(a.low op b, a.high op b); }        \
  friend auto operator op(Scalar a, Twin b) { return join(a op b.low, a op b.high); }
  SIM_TWIN_OPERATOR(+)
  SIM_TWIN_OPERATOR(-)
  SIM_TWIN_OPERATOR(*)
  SIM_TWIN_OPERATOR(/)
  SIM_TWIN_OPERATOR(<)
  SIM_TWIN_OPERATOR(<=)
  SIM_TWIN_OPERATOR(>)
  SIM_TWIN_OPERATOR(>=)
  SIM_TWIN_OPERATOR(==)
  SIM_TWIN_OPERATOR(!=)
#undef SIM_TWIN_OPERATOR

  // These are for masks.
  friend Twin operator|(Twin a, Twin b) { return {a.low | b.low, a.high | b.high}; }
  friend Twin operator||(Twin a, Twin b) { return a | b; }
  friend Twin operator&&(Twin a, Twin b) { return {a.low & b.low, a.high & b.high}; }
  void operator|=(Twin other) { *this = *this | other; }

  void operator+=(auto other) { *this = *this + other; }
  void operator-=(auto other) { *this = *this - other; }

  friend Twin multiply_add(Twin a, Twin b, Twin c) {
    return {sim::multiply_add(a.low, b.low, c.low), sim::multiply_add(a.high, b.high, c.high)};
  }
  friend Twin square_root(Twin a) { return {sim::square_root(a.low), sim::square_root(a.high)}; }
  friend Twin inverse(Twin a) { return {inverse(a.low), inverse(a.high)}; }
  friend Twin inverse_root(Twin a) { return {inverse_root(a.low), inverse_root(a.high)}; }
  friend Twin absolute(Twin a) { return {absolute(a.low), absolute(a.high)}; }
  friend bool any(Twin mask) { return sim::any(mask.low | mask.high); }

 private:
  template <class Result>
  static Twin<Result> join(Result first, Result second) {
    return {first, second};
  }
};

template <class Mask, class Half>
inline Twin<Half> select(Twin<Mask> condition, Twin<Half> if_true, Twin<Half> if_false) {
  return {condition.low ? if_true.low : if_false.low, condition.high ? if_true.high : if_false.high};
}

}  // namespace sim::ensemble
