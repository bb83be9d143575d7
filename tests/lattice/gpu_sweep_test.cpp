// Runs the GPU's sweep on host threads, so that its indexing is tested where there is no GPU.
#include <doctest/doctest.h>

#include <barrier>
#include <deque>
#include <random>
#include <thread>

#include "device/cpu/cpu_device.hpp"
#include "device/cpu/kernels/block.hpp"
#include "device/field.hpp"
#include "lattice/kernels/cell_by_cell.hpp"
#include "lattice/kernels/sweep_gpu.hpp"
#include "lattice/kernels/words.hpp"

namespace sim::lattice {
namespace {

// The numbers are the size of the box.
template <int D, int Q, Layout Order>
struct SlidingLid : PlainModel {
  using Real = float;
  using Stencil = lattice::Stencil<D, Q>;
  static constexpr Layout layout = Order;
  static constexpr bool forced = true;
  static constexpr int active_faces = 1 << 3, number_count = 3;

  template <class T>
  static Array<T, 7> fluid(Index<0> /*kind*/, const Site<T>& site, const T* /*numbers*/) {
    return {1.6F, 1.6F, 1e-5F * site.position[1], 1e-5F * site.position[0], 1e-5F * site.position[2]};
  }

  template <class T, int Face>
  static Array<T, 4> face_drive(Index<Face> /*face*/, const Site<T>& /*site*/, const T* /*numbers*/) {
    return {0.05F, 0, 0, 1e-3F};
  }
};

// An inlet at x-, an outlet at x+ and slip elsewhere, around curved walls.
template <int D, int Q, Layout Order>
struct Tunnel : SlidingLid<D, Q, Order> {
  static constexpr bool incompressible = true, has_curved_walls = true;
  static constexpr int active_faces = 1, mirror_faces = (1 << 2 * D) - 2, outlet_faces = 2;

  template <class T>
  static Array<T, 3> box_size(const Site<T>& /*site*/, const T* numbers) {
    return {numbers[0], numbers[1], numbers[2]};
  }
};

struct ScatteredSolids {
  static constexpr int number_count = 1, volume_count = 0;

  template <class T>
  static Array<T, 1> mask(const Site<T>& site, const T* /*numbers*/) {
    return {std::sin(site.position[0] + 2 * site.position[1]) * std::cos(1.3 * site.position[2]) > 0.7 ? 1.0 : 0.0};
  }
};

struct ThreadOfBlock : CpuBlock {
  int thread;
  std::barrier<>* all;
  std::barrier<>* warp;

  void barrier() const { all->arrive_and_wait(); }
  void warp_barrier() const { warp->arrive_and_wait(); }
};

template <class Sweep>
void run_block(int threads, const SweepArguments& arguments, const Array<float, 3>& box) {
  typename Sweep::Numbers numbers;
  std::ranges::fill(numbers.items, box);
  std::vector<float> shared(std::size_t{1} << 16);
  std::barrier all(threads);
  std::deque<std::barrier<>> warps;
  std::vector<std::jthread> running;
  for (int thread = 0; thread < threads; ++thread) {
    if (thread % warp_size == 0) warps.emplace_back(warp_size);
    const ThreadOfBlock block{{0, 1, threads, shared.data()}, thread, &all, &warps.back()};
    running.emplace_back([=] { Sweep::run(block, arguments, numbers); });
  }
}

template <class Model>
std::vector<Links> write_geometry(const Field& masks, const Field& words, const Extent& extent) {
  const CpuBlock alone{0, 1, most_threads, nullptr};
  GeometryArguments geometry{
      masks.view(),        words.view(),       masks.shape().with_ghosts(), extent, nullptr, {}, 1,
      Model::active_faces, Model::mirror_faces};
  geometry.dynamics[1] = geometry.dynamics[outside_mask] = 1;
  geometry.mask_surfaces[1] = Model::has_curved_walls ? Surface::smooth : Surface::staircase;
  Paint<ScatteredSolids>::run(alone, geometry, {});
  geometry.cells = words.shape().with_ghosts();
  WriteWords<typename Model::Stencil>::run(alone, geometry, 0);

  std::vector<Cell> linked;
  for_each_element(alone, words.shape().interior(), [&](const Cell& cell, int) {
    if ((FieldAccessor<int>(words.view(), cell).get() & word::linked) != 0) linked.push_back(cell);
  });
  CHECK(linked.empty() != Model::has_curved_walls);
  std::vector<Links> links(linked.size() + 1);
  geometry.links = links.data();
  geometry.listed = linked.data();
  geometry.listed_count = std::ssize(linked);
  WriteLinks<typename Model::Stencil, ScatteredSolids>::run(alone, geometry, {});
  return links;
}

template <class Model, GpuTile Shape>
void check_against_plain_steps(const Extent& extent) {
  constexpr int D = Model::Stencil::dimensions;
  const std::unique_ptr<Device> cpu = open_cpu(1);
  const CpuBlock alone{0, 1, most_threads, nullptr};
  const auto ghosts = [](int layers) { return Cell{layers, layers, D == 3 ? layers : 0}; };
  const FieldShape shape{
      .size = extent.size, .components = Dynamics<Model, float>::components, .layout = Model::layout};
  const Field masks(*cpu, {.size = extent.size, .element_bytes = 1, .ghosts = ghosts(1)});
  const Field words(*cpu, {.size = extent.size, .ghosts = ghosts(most_fused_steps)});
  const std::vector<Links> links = write_geometry<Model>(masks, words, extent);

  Field plain(*cpu, shape);
  Field spare(*cpu, shape);
  const Field swept(*cpu, shape);
  std::mt19937 source(3);
  for_each_element(alone, shape.interior(), [&](const Cell& cell, int f) {
    FieldAccessor<float>(plain.view(), cell).get(f) = std::uniform_real_distribution(-0.01F, 0.01F)(source);
  });

  Tally tally{};
  const Cell box = D == 3 ? extent.size : Cell{extent.size[0], 1, extent.size[1]};
  const bool rows_follow_z = D == 3 && Shape.plane_axis == 1;
  const Cell tile = rows_follow_z ? Cell{Shape.columns, 3, Shape.rows} : Cell{Shape.columns, Shape.rows, 3};
  SweepArguments arguments{plain.view(), swept.view(), words.view(), extent, {box, tile}, &tally};
  arguments.links = links.data();
  const Array<float, 3> size{static_cast<float>(extent.size[0]), static_cast<float>(extent.size[1]),
                             static_cast<float>(extent.size[2])};
  run_block<GpuSweep<Model, Shape, int>>(TileThread<Model, Shape, int>::area + 5, arguments, size);
  for (int step = 0; step < Shape.steps; ++step) {
    arguments.source = plain.view();
    arguments.destination = spare.view();
    PlainStep<Model>::run(alone, {arguments, FieldShape{.size = extent.size}.interior()}, {size});
    std::swap(plain, spare);
  }

  int differing = 0;
  for_each_element(alone, shape.interior(), [&](const Cell& cell, int f) {
    if (is_solid<Model>(FieldAccessor<int>(words.view(), cell).get())) return;
    differing +=
        FieldAccessor<float>(plain.view(), cell).get(f) == FieldAccessor<float>(swept.view(), cell).get(f) ? 0 : 1;
  });
  CHECK(differing == 0);
  CHECK(tally.fault == 0);
}

}  // namespace

TEST_CASE("the GPU's sweep equals plain steps, bit for bit") {
  check_against_plain_steps<SlidingLid<3, 19, Layout::zyxf>, GpuTile{2, 32, 2, 2}>({{33, 3, 4}, {1, 0, 1}});
  check_against_plain_steps<SlidingLid<3, 19, Layout::zyxf>, GpuTile{1, 4, 3, 2}>({{9, 4, 1}, {0, 1, 1}});
  check_against_plain_steps<SlidingLid<2, 9, Layout::fzyx>, GpuTile{3, 8, 1, 1}>({{17, 7, 1}, {1, 0, 0}});
  check_against_plain_steps<Tunnel<3, 19, Layout::fzyx>, GpuTile{2, 4, 2, 2}>({{9, 5, 7}, {}});
  check_against_plain_steps<Tunnel<2, 9, Layout::fzyx>, GpuTile{2, 8, 1, 1}>({{17, 7, 1}, {}});
}

TEST_CASE("the GPU's sweep along y of a flat box equals plain steps, bit for bit") {
  for (const int periodic : {0, 1})
    check_against_plain_steps<SlidingLid<3, 19, Layout::zyxf>, GpuTile{2, 32, 2, 1, true}>(
        {{33, 5, 2}, {1, 0, periodic}});
  check_against_plain_steps<Tunnel<3, 19, Layout::fzyx>, GpuTile{2, 4, 3, 1, true}>({{9, 7, 3}, {}});
  check_against_plain_steps<Tunnel<3, 19, Layout::fzyx>, GpuTile{2, 4, 2, 1}>({{9, 7, 5}, {}});
}

}  // namespace sim::lattice
