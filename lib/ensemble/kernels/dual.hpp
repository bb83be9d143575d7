#pragma once

#include "ensemble/kernels/numbers.hpp"

// A number with its derivative. An integrator that runs on these carries a tangent vector along, which is all that
// MEGNO needs, and a force that runs on them gives its own jerk.
namespace sim::ensemble {

using sim::select;

template <class T>
struct Dual {
  T value;
  T slope;
};

// How many derivatives a type is wrapped in. To an operation on deeper numbers, a shallower one is a constant.
template <class T>
constexpr int depth = 0;
template <class T>
constexpr int depth<Dual<T>> = depth<T> + 1;

template <class T>
inline auto plain(T number) {
  if constexpr (depth<T> == 0) {
    return number;
  } else {
    return plain(number.value);
  }
}

template <class T>
using PlainOf = decltype(plain(T{}));

template <int Depth, class T>
inline auto value_at(T number) {
  if constexpr (depth<T> == Depth) {
    return number.value;
  } else {
    return number;
  }
}

template <class T, class Value>
inline T constant(Value value) {
  if constexpr (depth<T> > 0) {
    return {constant<decltype(T::value)>(value), decltype(T::slope){}};
  } else {
    return value - T{};
  }
}

template <class T>
inline Dual<T> operator-(Dual<T> a) {
  return {-a.value, -a.slope};
}

template <class A, class B>
  requires(depth<A> + depth<B> > 0)
inline auto operator+(A a, B b) {
  if constexpr (depth<A> == depth<B>) {
    return A{a.value + b.value, a.slope + b.slope};
  } else if constexpr (depth<A> > depth<B>) {
    return A{a.value + b, a.slope};
  } else {
    return b + a;
  }
}

template <class A, class B>
  requires(depth<A> + depth<B> > 0)
inline auto operator-(A a, B b) {
  return a + -b;
}

// a*b + c, fused, for any mixture of numbers.
template <class A, class B, class C>
inline auto fused(A a, B b, C c) {
  constexpr int deepest = larger(larger(depth<A>, depth<B>), depth<C>);
  if constexpr (deepest == 0) {
    using Real = decltype(a * b + c);
    return multiply_add(constant<Real>(a), constant<Real>(b), constant<Real>(c));
  } else {
    const auto value = fused(value_at<deepest>(a), value_at<deepest>(b), value_at<deepest>(c));
    auto slope = -decltype(value){};
    if constexpr (depth<C> == deepest) slope = c.slope;
    if constexpr (depth<A> == deepest) slope = fused(a.slope, value_at<deepest>(b), slope);
    if constexpr (depth<B> == deepest) slope = fused(value_at<deepest>(a), b.slope, slope);
    return Dual<decltype(slope)>{value, slope};
  }
}

template <class A, class B>
  requires(depth<A> + depth<B> > 0)
inline auto operator*(A a, B b) {
  if constexpr (depth<A> == depth<B>) {
    return A{a.value * b.value, fused(a.slope, b.value, a.value * b.slope)};
  } else if constexpr (depth<A> > depth<B>) {
    return A{a.value * b, a.slope * b};
  } else {
    return b * a;
  }
}

template <class T>
inline Dual<T> inverse(Dual<T> number) {
  const T value = inverse(number.value);
  return {value, -(value * value) * number.slope};
}

template <class T>
inline Dual<T> inverse_root(Dual<T> number) {
  const T value = inverse_root(number.value);
  return {value, (-0.5 * value) * (value * value) * number.slope};
}

template <class Condition, class T>
inline Dual<T> select(Condition condition, Dual<T> if_true, Dual<T> if_false) {
  return {select(condition, if_true.value, if_false.value), select(condition, if_true.slope, if_false.slope)};
}

template <class Real, bool HasTangent>
struct NumberChoice {
  using Type = Real;
};

template <class Real>
struct NumberChoice<Real, true> {
  using Type = Dual<Real>;
};

}  // namespace sim::ensemble
