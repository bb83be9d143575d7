#include "lattice/volumes.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "core/log.hpp"
#include "io/stl_reader.hpp"
#include "lattice/kernels/stencil.hpp"
#include "lattice/voxelise.hpp"

namespace sim::lattice {
namespace {

std::string describe(const Mesh::Point& point, const Grid& grid) {
  const auto at = [&](int axis) {
    return grid.centre(axis, 0) + static_cast<double>(point.at(axis)) / Mesh::unit * grid.spacing;
  };
  return fmt::format("({:.4g}, {:.4g}, {:.4g})", at(0), at(1), at(2));
}

Mesh read_mesh(const ShapeFile& file, const Grid& grid) {
  constexpr Int64 far = std::numeric_limits<Int64>::max();
  Mesh mesh{.lowest = {far, far, far}, .highest = {-far, -far, -far}};
  for (const io::Triangle& triangle : io::read_stl(file.path)) {
    auto& corners = mesh.triangles.emplace_back();
    for (int corner = 0; corner < 3; ++corner) {
      const io::Vertex& vertex = triangle.at(corner);
      const auto point = file.placement({vertex[0], vertex[1], vertex[2]});
      for (int axis = 0; axis < 3; ++axis) {
        const double cells = (point.at(axis) - grid.centre(axis, 0)) / grid.spacing;
        if (!(std::abs(cells) < Mesh::reach))
          throw InputError(
              fmt::format("{} reaches {:.3g} cells from the box; check its 'scale' and 'translate'", file.path, cells));
        const Int64 fixed = corners.at(corner).at(axis) = std::llround(cells * Mesh::unit);
        mesh.lowest.at(axis) = std::min(mesh.lowest.at(axis), fixed);
        mesh.highest.at(axis) = std::max(mesh.highest.at(axis), fixed);
      }
    }
  }
  return mesh;
}

template <class S>
std::vector<Cell> links_of() {
  std::vector<Cell> links;
  for (int i = 1; i <= S::pairs; ++i) links.push_back({S::c(i, 0), S::c(i, 1), S::c(i, 2)});
  return links;
}

io::Voxels read_voxels(const ShapeFile& file, const io::Crop& crop) {
  if (file.format == ShapeFile::Format::png) return io::read_png(file.path, crop);
  if (file.format == ShapeFile::Format::npy) return io::read_npy(file.path, crop);
  if (file.format == ShapeFile::Format::hdf5) return io::read_hdf5_voxels(file.path, file.dataset, crop);
  return io::read_raw(file.path, file.shape, file.type, crop);
}

// Whether an array would have the proportions of the box only with its axes the other way round.
bool seems_transposed(std::array<std::size_t, 3> size, const Grid& grid) {
  const auto fits = [&] {
    return size[1] * grid.size[0] == size[0] * grid.size[1] &&
           (grid.dimensions() == 2 || size[2] * grid.size[0] == size[0] * grid.size[2]);
  };
  if (fits()) return false;
  std::swap(size[0], size.at(grid.dimensions() - 1));
  return fits();
}

}  // namespace

io::Crop crop_near(const Grid& grid, int layers) {
  const FieldRange near = grid.near_cells(layers);
  io::Crop crop;
  for (int axis = 0; axis < 3; ++axis) {
    crop.from.at(axis) = static_cast<double>(near.first[axis]) / grid.size[axis];
    crop.to.at(axis) = static_cast<double>(near.first[axis] + near.extent[axis]) / grid.size[axis];
  }
  return crop;
}

void Volumes::add(const Mask& mask, const Grid& grid, int directions) {
  try {
    if (mask.file->format == ShapeFile::Format::stl) return add_surface(mask, grid, directions);
    const io::Voxels voxels = read_voxels(*mask.file, crop_near(grid, mask_layers));
    if (grid.dimensions() == 2 && voxels.size[2] > 1)
      throw InputError(fmt::format("{} has {} layers along z, but the box is 2-D", mask.file->path, voxels.size[2]));
    if (mask.file->format != ShapeFile::Format::png && seems_transposed(voxels.size, grid)) {
      log::warning(
          InputError(
              mask.position,
              fmt::format(
                  "{} has {} x {} x {} voxels along x, y and z, so it is stretched out of shape, but it "
                  "would fit the box with its axes reversed. Arrays are indexed [z, y, x], and 'shape' is [x, y, z].",
                  mask.file->path, voxels.size[0], voxels.size[1], voxels.size[2]))
              .what());
    }
    add(voxels, grid);
  } catch (const InputError& failure) {
    throw InputError(mask.position, failure.what());
  }
}

void Volumes::add(const io::Voxels& voxels, const Grid& grid) {
  Volume volume{.value_bytes = static_cast<int>(voxels.value_bytes)};
  Int64 stride = 1;
  for (int order = 0; order < 3; ++order) {
    const int axis = voxels.axis(order);
    volume.size[axis] = static_cast<int>(voxels.size.at(axis));
    volume.stride[axis] = std::exchange(stride, stride * static_cast<Int64>(voxels.held.at(axis).count));
    volume.first_held[axis] = static_cast<int>(voxels.held.at(axis).first);
    volume.voxels_per_cell[axis] = static_cast<double>(volume.size[axis]) / grid.size[axis];
  }
  add(volume, voxels.values);
}

double Volumes::memory() const {
  double bytes = 0;
  for (const Buffer& buffer : buffers_) bytes += static_cast<double>(buffer.size());
  return bytes;
}

void Volumes::add_surface(const Mask& mask, const Grid& grid, int directions) {
  const Mesh mesh = read_mesh(*mask.file, grid);
  const Seams seams = check_seams(mesh);
  if (seams.open_edges > 0) {
    log::warning(
        InputError(
            mask.position,
            fmt::format("the mesh of the mask '{}' is leaky (not watertight): {} has {} open edges, one of them at {}. "
                        "What it nearly encloses is filled, and the rest is taken as a sheet.",
                        mask.name, mask.file->path, seams.open_edges, describe(seams.one_open_edge, grid)))
            .what());
  }
  const std::vector<Cell> links = directions == 9    ? links_of<Stencil<2, 9>>()
                                  : directions == 19 ? links_of<Stencil<3, 19>>()
                                                     : links_of<Stencil<3, 27>>();
  const Body body = voxelise(mesh, seams, grid, mask_layers, links, !mask.fluid && mask.file->takes_inside);
  if (!parallel::any(std::ranges::contains(body.holds, 1))) {
    log::warning(
        InputError(mask.position, fmt::format("the mesh of the mask '{}' misses every cell. It reaches from {} to {}; "
                                              "check its 'scale' and 'translate'.",
                                              mask.name, describe(mesh.lowest, grid), describe(mesh.highest, grid)))
            .what());
  }

  const Cell& held = body.held.extent;
  Volume volume{.value_bytes = 1,
                .size = body.cells.extent,
                .stride = {1, held[0], Int64{held[0]} * held[1]},
                .voxels_per_cell = {1, 1, 1},
                .cuts = static_cast<const UInt64*>(upload(std::as_bytes(std::span(body.cuts)))),
                .cut_count = std::ssize(body.cuts),
                .first_held = body.held.first};
  for (int axis = 0; axis < 3; ++axis) volume.corner[axis] = body.cells.first[axis];
  add(volume, std::as_bytes(std::span(body.holds)));
}

void Volumes::add(Volume volume, std::span<const std::byte> values) {
  volume.data = upload(values);
  volumes_.push_back(volume);
  table_ = device_.allocate(volumes_.size() * sizeof(Volume));
  device_.upload(table_.data(), std::as_bytes(std::span(volumes_)));
}

const void* Volumes::upload(std::span<const std::byte> bytes) {
  const Buffer& buffer = buffers_.emplace_back(device_.allocate(std::max<std::size_t>(bytes.size(), 1)));
  if (!bytes.empty()) device_.upload(buffer.data(), bytes);
  return buffer.data();
}

}  // namespace sim::lattice
