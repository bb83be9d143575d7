#include <fmt/core.h>

#include "io/state_archive.hpp"

// A checkpoint holds the whole grid with no ghosts and no padding, in the layout that it was saved from.
namespace sim::io {

struct StateArchive::Grid {
  Device& device;
  FieldShape shape;
  FieldView view;
  GridPart part;

  // The components that lie together. Each such group is a run of rows, ghosts' too.
  [[nodiscard]] int together() const { return shape.layout == Layout::zyxf ? shape.components : 1; }
  [[nodiscard]] std::size_t cell_bytes() const { return together() * shape.element_bytes; }
  [[nodiscard]] std::size_t row_bytes() const { return view.stride[1] * shape.element_bytes; }
  [[nodiscard]] int across(int axis) const { return view.size[axis] + 2 * view.ghosts[axis]; }
  [[nodiscard]] Int64 rows() const { return Int64{across(1)} * across(2); }
  [[nodiscard]] Int64 whole_cells() const { return Int64{part.whole[0]} * part.whole[1] * part.whole[2]; }

  [[nodiscard]] std::byte* start(int component) const {
    const Int64 elements = component * view.component_stride + view.offset(shape.first) - view.offset(view.ghosts);
    return static_cast<std::byte*>(view.origin) + elements * static_cast<Int64>(shape.element_bytes);
  }

  [[nodiscard]] Cell first_of(Int64 row) const {
    return {-view.ghosts[0], static_cast<int>(row % across(1)) - view.ghosts[1],
            static_cast<int>(row / across(1)) - view.ghosts[2]};
  }

  [[nodiscard]] bool owns(const Cell& cell, int axis) const {
    return cell[axis] >= part.first[axis] && cell[axis] < part.first[axis] + part.extent[axis];
  }

  [[nodiscard]] Int64 wrapped(int place, int axis) const { return wrap(part.origin[axis] + place, part.whole[axis]); }
};

void StateArchive::field(const std::string& name, Device& device, const Field& kept, const GridPart& part) {
  grid(name, {device, kept.shape(), kept.view(), part});
}

void StateArchive::cells(const std::string& name, Device& device, void* address, const Cell& size,
                         std::size_t cell_bytes, const GridPart& part) {
  const FieldView view{address, {1, size[0], Int64{size[0]} * size[1]}, 0, size, {}};
  grid(name, {device, {size, 1, cell_bytes}, view, part});
}

void StateArchive::grid(const std::string& name, const Grid& kept) {
  const Cell& whole = kept.part.whole;
  const FieldShape& shape = kept.shape;
  require(name + " shape", fmt::format("{} x {} x {} cells of {} {}-byte numbers", whole[0], whole[1], whole[2],
                                       shape.components, shape.element_bytes));
  Layout saved = shape.layout;
  value(name + " layout", saved);
  const Bytes stored = open_sized(name, kept.whole_cells() * shape.components * shape.element_bytes);
  if (shape.element_bytes > 0) is_restoring_ ? restore_grid(kept, saved, stored) : save_grid(kept);
}

void StateArchive::save_grid(const Grid& kept) {
  const auto& [whole, origin, first, extent] = kept.part;
  const parallel::Share share(whole, {origin[0] + first[0], origin[1] + first[1], origin[2] + first[2]}, extent);
  const std::size_t pitch = kept.row_bytes();
  const std::size_t length = extent[0] * kept.cell_bytes();
  const std::size_t lead = (first[0] + kept.view.ghosts[0]) * kept.cell_bytes();
  parallel::Bytes packed;
  for (int component = 0; component < kept.shape.components; component += kept.together()) {
    const auto source = [&](const Sink& sink) {
      if (share.count() == 0) return;
      Int64 row = 0;
      read_out(kept.device, kept.start(component), kept.rows() * pitch, pitch, [&](Bytes rows) {
        std::vector<const std::byte*> owned;
        for (std::size_t at = 0; at < rows.size(); at += pitch) {
          const Cell cell = kept.first_of(row++);
          if (kept.owns(cell, 1) && kept.owns(cell, 2)) owned.push_back(&rows[at + lead]);
        }
        if (owned.size() * length == rows.size()) return sink(rows);
        packed.resize(owned.size() * length);
#pragma omp parallel for if (packed.size() > 1 << 20)
        for (std::size_t i = 0; i < owned.size(); ++i) std::memcpy(&packed[i * length], owned[i], length);
        sink(packed);
      });
    };
    put_share(component * kept.whole_cells() * kept.shape.element_bytes, share, kept.cell_bytes(), source);
  }
}

void StateArchive::restore_grid(const Grid& kept, Layout saved, Bytes stored) {
  const std::size_t size = kept.shape.element_bytes;
  const std::size_t pitch = kept.row_bytes();
  if (pitch == 0) return;
  const Cell& whole = kept.part.whole;
  const Int64 cell_stride = saved == Layout::zyxf ? kept.shape.components : 1;
  const Int64 component_stride = saved == Layout::zyxf ? 1 : kept.whole_cells();
  const auto fill = [&](std::byte* to, int component, const Cell& first) {
    const Int64 row = (kept.wrapped(first[2], 2) * whole[1] + kept.wrapped(first[1], 1)) * whole[0];
    for (int x = 0; x < kept.across(0);) {
      const Int64 place = kept.wrapped(first[0] + x, 0);
      const Int64 run = std::min<Int64>(kept.across(0) - x, whole[0] - place);
      const std::byte* from = &stored[((row + place) * cell_stride + component * component_stride) * size];
      if (saved == kept.shape.layout) std::memcpy(to, from, run * kept.cell_bytes());
      for (Int64 i = 0; saved != kept.shape.layout && i < run * kept.together(); ++i) {
        const Int64 element = i / kept.together() * cell_stride + i % kept.together() * component_stride;
        std::memcpy(to + i * size, from + element * size, size);
      }
      to += run * kept.cell_bytes();
      x += static_cast<int>(run);
    }
  };
  const Int64 batch = std::min(kept.rows(), static_cast<Int64>(divide_up(std::size_t{16} << 20, pitch)));
  parallel::Bytes rows(batch * pitch);
  for (int component = 0; component < kept.shape.components; component += kept.together()) {
    for (Int64 first = 0; first < kept.rows(); first += batch) {
      const Int64 count = std::min(batch, kept.rows() - first);
#pragma omp parallel for if (count * pitch > 1 << 20)
      for (Int64 i = 0; i < count; ++i) fill(&rows[i * pitch], component, kept.first_of(first + i));
      kept.device.upload(kept.start(component) + first * pitch, std::span(rows).first(count * pitch));
    }
  }
}

}  // namespace sim::io
