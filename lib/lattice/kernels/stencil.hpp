#pragma once

#include "core/kernels/array.hpp"

namespace sim::lattice {

// The components along one axis of a stencil's velocities, two bits each, in the order that Stencil describes.
constexpr UInt64 pack_velocities(int dimensions, int size, int axis) {
  UInt64 packed = 1;
  int next = 1;
  // Read in base 3, the numbers above 13 are one of each opposite pair in the 3x3x3 cube.
  for (int code = 14; code < 27; ++code) {
    const Array<int, 3> c{code % 3 - 1, code / 3 % 3 - 1, code / 9 - 1};
    if ((dimensions == 2 && c[2] != 0) || (size == 19 && c[0] * c[1] * c[2] != 0)) continue;
    packed |= static_cast<UInt64>(1 + c[axis]) << 2 * next | static_cast<UInt64>(1 - c[axis]) << 2 * (next + size / 2);
    ++next;
  }
  return packed;
}

// D2Q9, D3Q19 or D3Q27. Direction 0 is at rest, and directions i and i + pairs are opposite.
template <int Dimensions, int Size>
struct Stencil {
  static constexpr int dimensions = Dimensions;
  static constexpr int size = Size;
  static constexpr int pairs = Size / 2;

  static constexpr int c(int i, int axis) {
    constexpr UInt64 x = pack_velocities(Dimensions, Size, 0);
    constexpr UInt64 y = pack_velocities(Dimensions, Size, 1);
    constexpr UInt64 z = pack_velocities(Dimensions, Size, 2);
    return static_cast<int>((axis == 0 ? x : axis == 1 ? y : z) >> 2 * i & 3) - 1;
  }

  static constexpr int opposite(int i) { return i == 0 ? 0 : i > pairs ? i - pairs : i + pairs; }

  // The direction with this velocity, or -1.
  static constexpr int direction(int x, int y, int z) {
    for (int i = 0; i < Size; ++i) {
      if (c(i, 0) == x && c(i, 1) == y && c(i, 2) == z) return i;
    }
    return -1;
  }

  // Direction i with its components along some axes, a bit for each, multiplied by -1, 0 or 1.
  static constexpr int scaled(int i, int some_axes, int factor) {
    const auto component = [&](int axis) { return c(i, axis) * ((some_axes >> axis & 1) != 0 ? factor : 1); };
    return direction(component(0), component(1), component(2));
  }

  // A bit for each axis that direction i moves along.
  static constexpr int axes(int i) { return (c(i, 0) & 1) | (c(i, 1) & 1) << 1 | (c(i, 2) & 1) << 2; }
  static constexpr int length_squared(int i) { return (c(i, 0) & 1) + (c(i, 1) & 1) + (c(i, 2) & 1); }

  static constexpr double weight(int i) {
    const int length = length_squared(i);
    if (Size == 19) return length == 0 ? 1.0 / 3 : length == 1 ? 1.0 / 18 : 1.0 / 36;
    return (Dimensions == 2 ? 4.0 / 9 : 8.0 / 27) / (1 << 2 * length);
  }

  // Direction i's share of the mass, and of the momentum along an axis. Weights that were each rounded to `Real` would
  // not add up to 1, and the flow would gain or lose a little in every step, so the largest takes up the difference.
  template <class Real>
  static constexpr double mass_share(int i) {
    if (i != 0) return on_grid<Real>(weight(i));
    double rest = 1;
    for (int j = 1; j < Size; ++j) rest -= on_grid<Real>(weight(j));
    return rest;
  }

  template <class Real>
  static constexpr double momentum_share(int i) {
    if (length_squared(i) != 1) return on_grid<Real>(3 * weight(i));
    double rest = 0.5;
    for (int j = 1; j < Size; ++j) rest -= c(j, 0) == 1 && length_squared(j) > 1 ? on_grid<Real>(3 * weight(j)) : 0;
    return rest;
  }

  // Rounds to the spacing that `Real` has just below 1/2.
  template <class Real>
  static constexpr double on_grid(double value) {
    constexpr double spacing = sizeof(Real) == 4 ? 0x1p-25 : 0x1p-54;
    const auto halves = static_cast<Int64>(2 * value / spacing);
    return static_cast<double>((halves + 1) >> 1) * spacing;
  }

  // The share of direction i in the third Hermite moment "aab". D3Q19 has no corners, so its edges carry it all.
  static constexpr double third_weight(int i, int a, int b) {
    if (Size != 19) return 13.5 * weight(i) * (c(i, a) * c(i, a) - 1.0 / 3) * c(i, b);
    return (c(i, a) != 0 ? 0.25 : length_squared(i) == 1 ? -0.5 : 0) * c(i, b);
  }
};

}  // namespace sim::lattice
