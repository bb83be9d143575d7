#pragma once

// Kernels are compiled without a standard library, so these few pieces stand in for it.
namespace sim {

using Int64 = long long;
using UInt64 = unsigned long long;
using UInt32 = unsigned int;
using UInt8 = unsigned char;

template <class T, int N>
struct Array {
  T items[N];

  constexpr T& operator[](int i) { return items[i]; }
  constexpr const T& operator[](int i) const { return items[i]; }
};

// Selects an overload by number.
template <int I>
struct Index {};

// Gathers the indices, so that all calls stand in one function. A chain of functions would be optimised link by link.
template <int End, int First, int... I>
struct Unrolled : Unrolled<End - 1, First, End - 1, I...> {};

template <int First, int... I>
struct Unrolled<First, First, I...> {
  template <class Body>
  static constexpr void call([[maybe_unused]] Body& body) {
    (static_cast<void>(body.template operator()<I>()), ...);
  }
};

// Calls body<I>() for each I in [First, End), so that I is a constant and arrays stay in registers.
template <int End, int First = 0, class Body>
constexpr void unroll(Body&& body) {
  Unrolled<(End < First ? First : End), First>::call(body);
}

template <class T>
constexpr T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
constexpr T larger(T a, T b) {
  return a < b ? b : a;
}

template <class T>
constexpr T divide_up(T amount, T unit) {
  return (amount + unit - 1) / unit;
}

template <class T>
constexpr T round_up(T amount, T unit) {
  return divide_up(amount, unit) * unit;
}

// The index in [0, period) that is congruent to `index`.
constexpr int wrap(int index, int period) {
  if (index >= 0 && index < period) return index;
  const int rest = index % period;
  return rest < 0 ? rest + period : rest;
}

}  // namespace sim
