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
#include "lattice/kernels/geometry.hpp"
#include "lattice/kernels/sweep_gpu.hpp"

namespace sim::lattice {
namespace {

template <int D, int Q, Layout Order>
struct SlidingLid {
  using Real = float;
  using Stencil = lattice::Stencil<D, Q>;
  static constexpr Layout layout = Order;
  static constexpr bool stores_moments = true, forced = true, walls_vary = false;
  static constexpr int fluids = 1, moving_faces = 1 << 3, moving_masks = 0, number_count = 1;
  static constexpr UInt64 regularized_fluids = 1;

  template <class T>
  static Array<T, 5> fluid(Index<0> /*kind*/, const Site<T>& site, const T* /*numbers*/) {
    return {1.6F, 1.6F, 1e-5F * site.position[1], 1e-5F * site.position[0], 1e-5F * site.position[2]};
  }

  template <class T>
  static Array<T, 3> face_velocity(Index<3> /*face*/, const Site<T>& /*site*/, const T* /*numbers*/) {
    return {0.05F, 0, 0};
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
void run_block(int threads, const SweepArguments& arguments) {
  std::vector<float> shared(std::size_t{1} << 16);
  std::barrier all(threads);
  std::deque<std::barrier<>> warps;
  std::vector<std::jthread> running;
  for (int thread = 0; thread < threads; ++thread) {
    if (thread % warp_size == 0) warps.emplace_back(warp_size);
    const ThreadOfBlock block{{0, 1, threads, shared.data()}, thread, &all, &warps.back()};
    running.emplace_back([=] { Sweep::run(block, arguments, {}); });
  }
}

template <class Model, int Steps, int Columns, int Rows>
void check_against_plain_steps(const Extent& extent) {
  constexpr int D = Model::Stencil::dimensions;
  const std::unique_ptr<Device> cpu = open_cpu(1);
  const CpuBlock alone{0, 1, most_threads, nullptr};
  const auto ghosts = [](int layers) { return Cell{layers, layers, D == 3 ? layers : 0}; };
  const FieldShape shape{
      .size = extent.size, .components = Dynamics<Model, float>::components, .layout = Model::layout};
  const Field masks(*cpu, {.size = extent.size, .element_bytes = 1, .ghosts = ghosts(1)});
  const Field words(*cpu, {.size = extent.size, .ghosts = ghosts(most_fused_steps)});
  GeometryArguments geometry{masks.view(),       words.view(), words.shape().with_ghosts(), extent, nullptr, {}, 1,
                             Model::moving_faces};
  geometry.dynamics[1] = geometry.dynamics[outside_mask] = 1;
  for_each_element(alone, masks.shape().with_ghosts(), [&](const Cell& here, int) {
    const Cell cell = extent.original(here);
    const int scattered_solid = cell_number(cell, extent.size) % 13 == 5 ? 1 : 0;
    FieldAccessor<UInt8>(masks.view(), here).get() = geometry.faces_crossed(cell) != 0 ? outside_mask : scattered_solid;
  });
  WriteWords<typename Model::Stencil>::run(alone, geometry, 0);

  Field plain(*cpu, shape);
  Field spare(*cpu, shape);
  const Field swept(*cpu, shape);
  std::mt19937 source(3);
  for_each_element(alone, shape.interior(), [&](const Cell& cell, int f) {
    FieldAccessor<float>(plain.view(), cell).get(f) = std::uniform_real_distribution(-0.01F, 0.01F)(source);
  });

  Tally tally{};
  const Cell box = D == 3 ? extent.size : Cell{extent.size[0], 1, extent.size[1]};
  SweepArguments arguments{plain.view(), swept.view(), words.view(), extent, {box, {Columns, Rows, 3}}, &tally};
  run_block<GpuSweep<Model, Steps, Columns, Rows, int>>(TileThread<Model, Steps, Columns, Rows, int>::area + 5,
                                                        arguments);
  for (int step = 0; step < Steps; ++step) {
    arguments.source = plain.view();
    arguments.destination = spare.view();
    PlainStep<Model>::run(alone, {arguments, FieldShape{.size = extent.size}.interior()}, {});
    std::swap(plain, spare);
  }

  int differing = 0;
  for_each_element(alone, shape.interior(), [&](const Cell& cell, int f) {
    differing +=
        FieldAccessor<float>(plain.view(), cell).get(f) == FieldAccessor<float>(swept.view(), cell).get(f) ? 0 : 1;
  });
  CHECK(differing == 0);
  CHECK(tally.fault == 0);
}

}  // namespace

TEST_CASE("the GPU's sweep equals plain steps, bit for bit") {
  check_against_plain_steps<SlidingLid<3, 19, Layout::zyxf>, 2, 32, 2>({{33, 3, 4}, {1, 0, 1}});
  check_against_plain_steps<SlidingLid<3, 19, Layout::zyxf>, 1, 4, 3>({{9, 4, 1}, {0, 1, 1}});
  check_against_plain_steps<SlidingLid<2, 9, Layout::fzyx>, 3, 8, 1>({{17, 7, 1}, {1, 0, 0}});
}

}  // namespace sim::lattice
