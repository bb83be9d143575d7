#pragma once

#include "core/kernels/quick_math.hpp"

// The geometry of bonds, angles and dihedrals, from the `legs` that join each member to the next. A term is the same
// read backwards, so `gradient` is only needed at the first member, or at the second if `is_inner`.
namespace sim::particles {

template <class T>
using Triple = Array<T, 3>;

template <class T>
inline T dot(const Triple<T>& a, const Triple<T>& b) {
  return multiply_add(a[2], b[2], multiply_add(a[1], b[1], a[0] * b[0]));
}

// Products that are equal cancel exactly, which they would not if fused. So a straight angle is exactly straight.
template <class T>
inline Triple<T> cross(const Triple<T>& a, const Triple<T>& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

template <class T>
inline Triple<T> combination(T p, const Triple<T>& a, T q, const Triple<T>& b) {
  return {multiply_add(p, a[0], q * b[0]), multiply_add(p, a[1], q * b[1]), multiply_add(p, a[2], q * b[2])};
}

// Added to a square before dividing by it. It changes nothing but zero, where a smooth force then comes out as zero
// and a singular one as NaN.
template <class T>
constexpr T least_square() {
  return splat<T>(sizeof(ScalarOf<T>) == 4 ? 1e-36 : 1e-300);
}

template <int Members, class T>
struct Shape;

// Its coordinate here is half the square of the length, whose gradient needs no root.
template <class T>
struct Shape<2, T> {
  Triple<T> leg;
  T square;

  explicit Shape(const Array<Triple<T>, 1>& legs) : leg(legs[0]), square(dot(leg, leg) + least_square<T>()) {}

  [[nodiscard]] T coordinate() const { return square_root(square); }

  template <class Mask>
  [[nodiscard]] Triple<T> gradient(Mask /*is_inner*/) const {
    return {-leg[0], -leg[1], -leg[2]};
  }
};

template <class T>
struct Shape<3, T> {
  Array<Triple<T>, 2> legs;
  Triple<T> normal;
  T inverse_area;
  T cosine;
  T sine;

  explicit Shape(const Array<Triple<T>, 2>& both)
      : legs(both),
        normal(cross(legs[0], legs[1])),
        inverse_area(inverse_root(dot(normal, normal) + least_square<T>())) {
    const T inverse_lengths = inverse_root(dot(legs[0], legs[0]) * dot(legs[1], legs[1]));
    cosine = -dot(legs[0], legs[1]) * inverse_lengths;
    sine = dot(normal, normal) * inverse_area * inverse_lengths;
  }

  [[nodiscard]] T coordinate() const { return quick::atan2(sine, cosine); }

  // Each end turns in the plane of the angle, across its own leg. Nothing is divided by the sine.
  template <class Mask>
  [[nodiscard]] Triple<T> gradient(Mask is_inner) const {
    const T first = reciprocal(dot(legs[0], legs[0])) * inverse_area;
    const T last = reciprocal(dot(legs[1], legs[1])) * inverse_area;
    return cross(combination(select(is_inner, -first, first), legs[0], select(is_inner, -last, T{}), legs[1]), normal);
  }
};

// The gradient is in the form of Blondel and Karplus (1996), which is finite at 0 and pi.
template <class T>
struct Shape<4, T> {
  Array<Triple<T>, 3> legs;
  Triple<T> first_normal;
  Triple<T> last_normal;
  T first_square;
  T last_square;
  T axis_length;
  T cosine;
  T sine;

  explicit Shape(const Array<Triple<T>, 3>& all)
      : legs(all),
        first_normal(cross(legs[0], legs[1])),
        last_normal(cross(legs[1], legs[2])),
        first_square(dot(first_normal, first_normal)),
        last_square(dot(last_normal, last_normal)),
        axis_length(square_root(dot(legs[1], legs[1]))) {
    const T inverse_areas = inverse_root(first_square) * inverse_root(last_square);
    cosine = select(is_defined(), dot(first_normal, last_normal) * inverse_areas, splat<T>(-1));
    sine = select(is_defined(), axis_length * dot(legs[0], last_normal) * inverse_areas, T{});
  }

  // With three members in line there is no dihedral angle. It then counts as trans, and exerts no force.
  [[nodiscard]] auto is_defined() const {
    const T least = dot(legs[1], legs[1]) * splat<T>(sizeof(ScalarOf<T>) == 4 ? 1e-10 : 1e-24);
    return first_square > least * dot(legs[0], legs[0]) && last_square > least * dot(legs[2], legs[2]);
  }

  [[nodiscard]] T coordinate() const { return quick::atan2(sine, cosine); }

  template <class Mask>
  [[nodiscard]] Triple<T> gradient(Mask is_inner) const {
    const T first = select(is_inner, axis_length + dot(legs[0], legs[1]) / axis_length, -axis_length) / first_square;
    const T last = select(is_inner, dot(legs[2], legs[1]) / (axis_length * last_square), T{});
    return combination(select(is_defined(), first, T{}), first_normal, select(is_defined(), last, T{}), last_normal);
  }
};

}  // namespace sim::particles
