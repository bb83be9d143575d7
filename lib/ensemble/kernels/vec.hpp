#pragma once

#include "ensemble/kernels/dual.hpp"

namespace sim::ensemble {

template <class T>
struct Vec {
  T x, y, z;

  friend Vec operator+(const Vec& a, const Vec& b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  friend Vec operator-(const Vec& a, const Vec& b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
};

template <class Factor, class T>
inline Vec<T> scaled(Factor factor, const Vec<T>& v) {
  return {factor * v.x, factor * v.y, factor * v.z};
}

// base + factor*v
template <class Factor, class T>
inline Vec<T> add_scaled(const Vec<T>& base, Factor factor, const Vec<T>& v) {
  return {fused(factor, v.x, base.x), fused(factor, v.y, base.y), fused(factor, v.z, base.z)};
}

template <class T>
inline T dot(const Vec<T>& a, const Vec<T>& b) {
  return fused(a.x, b.x, fused(a.y, b.y, a.z * b.z));
}

template <class T>
inline T squared(const Vec<T>& v) {
  return dot(v, v);
}

template <class T>
inline T length(const Vec<T>& v) {
  return square_root(squared(v));
}

template <class T>
inline Vec<T> cross(const Vec<T>& a, const Vec<T>& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

template <class Condition, class T>
inline Vec<T> select(Condition condition, Vec<T> if_true, Vec<T> if_false) {
  return {select(condition, if_true.x, if_false.x), select(condition, if_true.y, if_false.y),
          select(condition, if_true.z, if_false.z)};
}

template <class T>
inline Vec<PlainOf<T>> plain(Vec<T> v) {
  return {plain(v.x), plain(v.y), plain(v.z)};
}

template <class T>
inline Vec<Dual<T>> with_slopes(const Vec<T>& values, const Vec<T>& slopes) {
  return {{values.x, slopes.x}, {values.y, slopes.y}, {values.z, slopes.z}};
}

template <class T>
inline Vec<T> values_of(const Vec<Dual<T>>& v) {
  return {v.x.value, v.y.value, v.z.value};
}

template <class T>
inline Vec<T> slopes_of(const Vec<Dual<T>>& v) {
  return {v.x.slope, v.y.slope, v.z.slope};
}

template <class T>
struct Motion {
  Vec<T> position;
  Vec<T> velocity;

  friend Motion operator+(const Motion& a, const Motion& b) {
    return {a.position + b.position, a.velocity + b.velocity};
  }
  friend Motion operator-(const Motion& a, const Motion& b) {
    return {a.position - b.position, a.velocity - b.velocity};
  }
};

template <class Factor, class T>
inline Motion<T> add_scaled(const Motion<T>& base, Factor factor, const Motion<T>& motion) {
  return {add_scaled(base.position, factor, motion.position), add_scaled(base.velocity, factor, motion.velocity)};
}

template <class T>
inline Motion<PlainOf<T>> plain(Motion<T> motion) {
  return {plain(motion.position), plain(motion.velocity)};
}

// Half the rate at which the squared distance grows.
template <class T>
inline T recession(const Motion<T>& motion) {
  return dot(motion.position, motion.velocity);
}

// The same on the sky of an observer on the z axis.
template <class T>
inline T sky_recession(const Motion<T>& motion) {
  return fused(motion.position.x, motion.velocity.x, motion.position.y * motion.velocity.y);
}

}  // namespace sim::ensemble
