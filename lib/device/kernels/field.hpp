#pragma once

#include "core/kernels/array.hpp"

namespace sim {

using Cell = Array<int, 3>;

// Named from the slowest axis to the fastest: fzyx keeps each component together, zyxf each cell.
enum class Layout { fzyx, zyxf };

// A field as kernels see it. `origin` is where cell (0, 0, 0) lies, or would lie if the field reached so far.
struct FieldView {
  void* origin;
  Array<Int64, 3> stride;  // in elements
  Int64 component_stride;
  Cell size;
  Cell ghosts;

  [[nodiscard]] constexpr Int64 offset(const Cell& cell) const {
    return cell[0] * stride[0] + cell[1] * stride[1] + cell[2] * stride[2];
  }
};

// One cell of a field.
template <class T>
class FieldAccessor {
 public:
  constexpr FieldAccessor(const FieldView& field, const Cell& cell)
      : field_(field), here_(static_cast<T*>(field.origin) + field.offset(cell)) {}

  [[nodiscard]] constexpr T& get(int component = 0) const { return here_[component * field_.component_stride]; }
  [[nodiscard]] constexpr T& neighbour(const Cell& shift, int component = 0) const {
    return (&get(component))[field_.offset(shift)];
  }

 private:
  const FieldView& field_;
  T* here_;
};

// The axes that a launch runs over, from the slowest to the one along which neighbouring threads lie.
enum class Scheme { fzyx, fzy, fz, f, zyxf, zyx, zy, z };

// A box of cells and a run of components.
struct FieldRange {
  Cell first;
  Cell extent;
  int first_component;
  int components;
  Scheme scheme;

  [[nodiscard]] constexpr Int64 count() const {
    return static_cast<Int64>(extent[0]) * extent[1] * extent[2] * components;
  }
};

// Calls body(cell, component) for this block's share of a range.
template <class Block, class Body>
inline void for_each_element(const Block& block, const FieldRange& range, Body body) {
  const bool components_first = range.scheme >= Scheme::zyxf;
  const int skipped = static_cast<int>(range.scheme) % 4;
  const Cell& box = range.extent;
  const Array<int, 4> extent = components_first ? Array<int, 4>{range.components, box[0], box[1], box[2]}
                                                : Array<int, 4>{box[0], box[1], box[2], range.components};
  block.for_each_run(range.count(), [&](Int64 first, Int64 end) {
    Array<int, 4> at{};
    Int64 rest = first;
    unroll<3>([&]<int Level>() {
      if (Level < skipped) return;
      at[Level] = static_cast<int>(rest % extent[Level]);
      rest /= extent[Level];
    });
    at[3] = static_cast<int>(rest);

    for (Int64 item = first; item < end; ++item) {
      const Cell cell = components_first ? Cell{at[1], at[2], at[3]} : Cell{at[0], at[1], at[2]};
      body(Cell{range.first[0] + cell[0], range.first[1] + cell[1], range.first[2] + cell[2]},
           range.first_component + (components_first ? at[0] : at[3]));
      bool carry = true;
      unroll<4>([&]<int Level>() {
        if (!carry) return;
        carry = ++at[Level] == extent[Level];
        if (carry) at[Level] = 0;
      });
    }
  });
}

}  // namespace sim
