#include "io/state_archive.hpp"

#include <fmt/core.h>

namespace sim::io {
namespace {

// The elements from a field's first ghost cell to the end of its last plane.
std::size_t span_of(const FieldShape& shape) {
  const FieldView view = shape.view();
  const Int64 planes = view.stride[2] * (shape.size[2] + 2 * shape.ghosts[2]);
  return planes + (shape.layout == Layout::fzyx ? view.component_stride * (shape.components - 1) : 0);
}

// Uploads a plane at a time, from a copy that has the other layout.
void upload_rearranged(Device& device, const FieldShape& shape, std::byte* start, const FieldView& from,
                       std::span<const std::byte> stored) {
  const FieldView to = shape.view();
  const std::size_t size = shape.element_bytes;
  const int together = shape.layout == Layout::zyxf ? shape.components : 1;
  const auto across = [&](int axis) { return shape.size[axis] + 2 * shape.ghosts[axis]; };
  std::vector<std::byte> plane(to.stride[2] * size);
  for (int first = 0; first < shape.components; first += together) {
    for (int z = 0; z < across(2); ++z) {
#pragma omp parallel for
      for (int y = 0; y < across(1); ++y) {
        for (int x = 0; x < across(0); ++x) {
          for (int i = 0; i < together; ++i) {
            std::memcpy(&plane[(to.offset({x, y, 0}) + i) * size],
                        &stored[(from.offset({x, y, z}) + (first + i) * from.component_stride) * size], size);
          }
        }
      }
      device.upload(start + (z * to.stride[2] + first * to.component_stride) * size, plane);
    }
  }
}

}  // namespace

// Saving copies the field as it lies, so that only a move to the other layout pays for rearranging it.
void StateArchive::field(const std::string& name, Device& device, const Field& kept) {
  const FieldShape& shape = kept.shape();
  const std::size_t size = shape.element_bytes;
  require(name + " shape", fmt::format("{} x {} x {} cells of {} {}-byte numbers", shape.size[0], shape.size[1],
                                       shape.size[2], shape.components, size));
  FieldShape saved = shape;
  value(name + " layout", saved.layout);
  std::byte* start = static_cast<std::byte*>(kept.view().origin) - kept.view().offset(shape.ghosts) * size;
  if (saved.layout == shape.layout) return memory(name, device, start, span_of(shape) * size);
  const std::span stored = piece(name, {});
  require_size(name, stored.size(), span_of(saved) * size);
  upload_rearranged(device, shape, start, saved.view(), stored);
}

void StateArchive::require(const std::string& name, const std::string& choice) {
  std::string saved = choice;
  list(name, saved);
  if (saved != choice) throw StateMismatch(fmt::format("the {} was {}, and is now {}", name, saved, choice));
}

std::span<const std::byte> StateArchive::sized_piece(const std::string& name, std::span<const std::byte> present) {
  const std::span stored = piece(name, present);
  require_size(name, stored.size(), present.size());
  return stored;
}

void StateArchive::require_size(const std::string& name, std::size_t stored, std::size_t wanted) {
  if (stored != wanted) throw StateMismatch(fmt::format("'{}' took {} bytes, and now takes {}", name, stored, wanted));
}

}  // namespace sim::io
