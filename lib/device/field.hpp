#pragma once

#include "device/device.hpp"
#include "device/kernels/field.hpp"

namespace sim {

struct FieldShape {
  Cell size;
  int components = 1;
  std::size_t element_bytes = 4;
  Cell ghosts{};  // layers on each side
  Layout layout = Layout::fzyx;
  Cell first{};  // the first cell that is not a ghost, if the field is part of a larger one

  // With no origin.
  [[nodiscard]] FieldView view() const;
  [[nodiscard]] std::size_t bytes() const;

  // Threads lie along the fastest axis that has an extent.
  [[nodiscard]] FieldRange range(const Cell& start, const Cell& extent, int first_component, int component_count) const;
  [[nodiscard]] FieldRange interior() const { return range(first, size, 0, components); }
  [[nodiscard]] FieldRange with_ghosts() const;
};

// A 3-D array of cells with components, on a device. Each row's first interior cell is aligned to 128 bytes, or to
// the row's own length if that is less. A run of 32 cells may be read from any cell: there is slack at both ends.
class Field {
 public:
  Field() = default;
  Field(Device& device, const FieldShape& shape);

  [[nodiscard]] const FieldShape& shape() const { return shape_; }
  [[nodiscard]] const FieldView& view() const { return view_; }

 private:
  FieldShape shape_{};
  Buffer buffer_;
  FieldView view_{};
};

}  // namespace sim
