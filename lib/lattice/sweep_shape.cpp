#include "lattice/sweep_shape.hpp"

#include <fmt/core.h>

#include "lattice/kernels/row_rings.hpp"
#include "lattice/kernels/tile_thread.hpp"

namespace sim::lattice {
namespace {

// Tiles on the CPU start at multiples of this, so that stores are aligned for any vector.
constexpr int widest_vector = 16;

Cell swept_box(const Grid& grid) { return grid.dimensions() == 3 ? grid.size : Cell{grid.size[0], 1, grid.size[1]}; }

SweepShape shape_for_cpu(const Method& method, int steps, int threads) {
  // The rings of this many rows fill about half of a 2 MB cache.
  constexpr int usual_rows = 16;
  const bool has_rows = method.grid.dimensions() == 3;
  SweepShape shape{steps, widest_row_bytes / static_cast<int>(method.real_bytes()), has_rows ? usual_rows : 1,
                   std::max(threads, 1)};
  if (threads > 0) {
    shape.columns = std::min(shape.columns, round_up(std::min(threads, method.grid.size[0]), widest_vector));
    shape.rows = has_rows ? std::max(1, threads / shape.columns) : 1;
  }
  shape.scratch_bytes = ring_bytes(method.channels(), has_rows ? shape.rows + 2 * steps : 1, steps);
  return shape;
}

SweepShape gpu_tile(const Method& method, int steps, int columns, int rows) {
  const int all_rows = method.grid.dimensions() == 3 ? rows + 2 * steps : 1;
  const int cells = (columns + 2 * steps) * all_rows;
  const bool moves_runs = method.layout == Layout::zyxf && columns % warp_size == 0;
  const int numbers =
      2 * steps * method.channels() * cells + (moves_runs ? columns * all_rows * method.state_shape().components : 0);
  return {steps, columns, rows, cells, numbers * method.real_bytes()};
}

// The share of a block's work that is not rim. Rows of 128 bytes move through memory best.
double merit(const SweepShape& shape) {
  return (shape.columns % warp_size == 0 ? 1 : 0.8) * shape.columns * shape.rows / round_up(shape.threads, warp_size);
}

SweepShape shape_for_gpu(const Method& method, const Target& target, int steps, int threads) {
  const bool has_rows = method.grid.dimensions() == 3;
  const int allowed = threads > 0 ? threads : roomy_threads(method, steps);
  std::optional<SweepShape> best;
  for (int columns = has_rows ? warp_size : usual_threads; columns >= 1; columns /= 2) {
    for (int rows = 1; rows <= (has_rows ? warp_size : 1); ++rows) {
      const SweepShape shape = gpu_tile(method, steps, columns, rows);
      if (shape.threads <= allowed && shape.scratch_bytes <= target.shared_bytes &&
          (!best || merit(shape) > merit(*best)))
        best = shape;
    }
  }
  if (!best) return shape_sweep(method, target, steps - 1, threads);
  best->threads = threads > 0 ? threads : round_up(best->threads, warp_size);
  return *best;
}

}  // namespace

int roomy_threads(const Method& method, int steps) {
  constexpr int registers_per_scheduler = 16384;
  constexpr int schedulers = 4;
  const int numbers = (steps + 1) * method.channels() + method.state_shape().components;
  const int registers =
      numbers * static_cast<int>(method.real_bytes() / 4) + (steps == 1 ? 48 : 28) + method.extra_registers;
  const int warps = registers_per_scheduler / warp_size / std::min(round_up(registers, 8), 255);
  return std::min(most_threads, schedulers * warps * warp_size);
}

std::string SweepShape::type(const Method& method, Backend backend) const {
  if (steps == 0) return "lattice::PlainStep<Model>";
  if (backend == Backend::cpu) return fmt::format("lattice::CpuSweep<Model, {}>", steps);
  const auto span = [](const FieldShape& field) {
    return field.view().stride[2] * (field.size[2] + 2 * field.ghosts[2]);
  };
  const bool is_short = std::max(span(method.state_shape()), span(method.grid.word_shape())) <
                        std::numeric_limits<int>::max() - (1 << 20);
  return fmt::format("lattice::GpuSweep<Model, {}, {}, {}, {}>", steps, columns, rows, is_short ? "int" : "Int64");
}

Layout best_layout(const Method& method, const Target& target) {
  // In double, the shared memory that zyxf needs would come out of a tile that is small already.
  return target.backend == Backend::cuda && method.grid.dimensions() == 3 && !method.is_double ? Layout::zyxf
                                                                                               : Layout::fzyx;
}

bool is_faster_sparse(const Method& method, const Target& target, double fluid_cells) {
  // How many cells a sweep takes in the time that a listed one does.
  const double cost = (method.stores_moments ? 4 : 2.4) * (target.backend == Backend::cpu ? 2 : 1);
  return cost * fluid_cells < static_cast<double>(method.grid.cells());
}

int best_steps_per_sweep(const Method& method, const Target& target) {
  if (target.backend == Backend::cpu) return 2;
  // Fusing halves the traffic, which is no gain once the rim more than doubles the work.
  const SweepShape fused = shape_for_gpu(method, target, 2, 0);
  return 2 * fused.columns * fused.rows >= fused.threads ? 2 : 1;
}

SweepShape shape_sweep(const Method& method, const Target& target, int steps, int threads) {
  if (steps == 0) return {.steps = 0, .threads = threads > 0 ? threads : usual_threads};
  return target.backend == Backend::cpu ? shape_for_cpu(method, steps, threads)
                                        : shape_for_gpu(method, target, steps, threads);
}

Tiling tile_box(const Grid& grid, const SweepShape& shape, const Target& target, int workers) {
  Tiling tiling{swept_box(grid), {shape.columns, shape.rows, 1}};
  const bool on_cpu = target.backend == Backend::cpu;
  const Cell across = tiling.counts();
  if (on_cpu) tiling.tile[0] = round_up(divide_up(tiling.box[0], across[0]), widest_vector);
  tiling.tile[1] = divide_up(tiling.box[1], across[1]);

  const Int64 per_worker = on_cpu ? 1
                                  : std::clamp<Int64>(static_cast<Int64>(target.shared_bytes / shape.scratch_bytes), 1,
                                                      most_threads / shape.threads);
  const int extra_planes = (on_cpu ? 1 : 2) * shape.steps;
  Int64 least_cost = std::numeric_limits<Int64>::max();
  for (int depth = std::min(tiling.box[2], deepest_tile); depth >= 1; --depth) {
    const Int64 tiles = static_cast<Int64>(across[0]) * across[1] * divide_up(tiling.box[2], depth);
    const Int64 cost = divide_up(tiles, workers * per_worker) * (depth + extra_planes);
    if (cost < least_cost) tiling.tile[2] = depth;
    least_cost = std::min(cost, least_cost);
  }
  return tiling;
}

}  // namespace sim::lattice
