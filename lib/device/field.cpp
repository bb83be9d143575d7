#include "device/field.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <stdexcept>

namespace sim {
namespace {

constexpr Int64 alignment = 128;
// Enough for a warp to read 32 cells of 27 doubles.
constexpr Int64 slack_bytes = 64 * alignment;

// Bytes before the first cell that is not a ghost.
Int64 lead_bytes(const FieldShape& shape) {
  return slack_bytes + round_up(shape.view().offset(shape.ghosts) * static_cast<Int64>(shape.element_bytes), alignment);
}

}  // namespace

FieldView FieldShape::view() const {
  const auto element = static_cast<Int64>(element_bytes);
  const Int64 cell = layout == Layout::zyxf ? components : 1;
  const Int64 row_bytes = (size[0] + 2 * ghosts[0]) * cell * element;
  const Int64 row =
      round_up(row_bytes, std::min(alignment, static_cast<Int64>(std::bit_ceil<UInt64>(row_bytes)))) / element;
  const Int64 plane = row * (size[1] + 2 * ghosts[1]);
  // Components that lie a power of two apart would compete for the same cache sets.
  constexpr Int64 stagger = 17 * alignment;
  const Int64 component = (round_up(plane * (size[2] + 2 * ghosts[2]) * element, alignment) + stagger) / element;
  return {nullptr, {cell, row, plane}, layout == Layout::zyxf ? 1 : component, size, ghosts};
}

std::size_t FieldShape::bytes() const {
  const FieldView strides = view();
  const Int64 elements = strides.stride[2] * (size[2] + ghosts[2]) + strides.component_stride * (components - 1);
  return lead_bytes(*this) + elements * element_bytes + slack_bytes;
}

FieldRange FieldShape::range(const Cell& start, const Cell& extent, int first_component, int component_count) const {
  bool fits = first_component >= 0 && component_count > 0 && first_component + component_count <= components;
  for (int axis = 0; axis < 3; ++axis) {
    const int offset = start[axis] - first[axis];
    fits &= extent[axis] > 0 && offset >= -ghosts[axis] && offset + extent[axis] <= size[axis] + ghosts[axis];
  }
  if (!fits) throw std::out_of_range("the range is empty or leaves the field");

  const bool components_first = layout == Layout::zyxf;
  const std::array fastest_first = components_first ? std::array{component_count, extent[0], extent[1]}
                                                    : std::array{extent[0], extent[1], extent[2]};
  const auto flat_axes =
      std::ranges::find_if(fastest_first, [](int length) { return length > 1; }) - fastest_first.begin();
  const auto scheme = static_cast<Scheme>(static_cast<int>(components_first ? Scheme::zyxf : Scheme::fzyx) + flat_axes);
  return {start, extent, first_component, component_count, scheme};
}

FieldRange FieldShape::with_ghosts() const {
  return range({first[0] - ghosts[0], first[1] - ghosts[1], first[2] - ghosts[2]},
               {size[0] + 2 * ghosts[0], size[1] + 2 * ghosts[1], size[2] + 2 * ghosts[2]}, 0, components);
}

Field::Field(Device& device, const FieldShape& shape)
    : shape_(shape), buffer_(device.allocate(shape.bytes())), view_(shape.view()) {
  view_.origin =
      buffer_.data() + (lead_bytes(shape) - view_.offset(shape.first) * static_cast<Int64>(shape.element_bytes));
}

}  // namespace sim
