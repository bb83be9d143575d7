#include "lattice/sweep_shape.hpp"

#include <fmt/core.h>

#include "lattice/cpu_tiling.hpp"
#include "lattice/kernels/tile_thread.hpp"

namespace sim::lattice {
namespace {

SweepShape gpu_tile(const Method& method, int steps, int columns, int rows, bool spans_rows = false) {
  const int all_rows = method.grid.dimensions() == 3 && !spans_rows ? rows + 2 * steps : rows;
  const int pitch = columns + 2 * steps;
  const int area = pitch * (all_rows + (spans_rows ? 2 : 0));
  const bool moves_runs = method.layout == Layout::zyxf && columns % warp_size == 0;
  const int numbers =
      2 * steps * method.channels() * area + (moves_runs ? columns * all_rows * method.state_shape().components : 0);
  return {steps, columns, rows, pitch * all_rows, numbers * method.real_bytes(), spans_rows};
}

bool can_span_rows(const Grid& grid) { return plane_axis(grid) == 1 && grid.size[2] > 1 && !grid.is_cut(2); }

// The share of a block's work that is not rim. Rows of 128 bytes move through memory best.
double merit(const SweepShape& shape) {
  return (shape.columns % warp_size == 0 ? 1 : 0.8) * shape.columns * shape.rows / round_up(shape.threads, warp_size);
}

// Only a very narrow box gets tiles, and so kernels, of its own.
int columns_to_cover(int width) { return width <= 8 ? 8 : width <= 16 ? 16 : usual_threads; }

SweepShape shape_for_gpu(const Method& method, const Target& target, int steps, int threads) {
  const bool has_rows = method.grid.dimensions() == 3;
  const int allowed = threads > 0 ? threads : roomy_threads(method, steps);
  const int widest = std::min(has_rows ? warp_size : usual_threads, columns_to_cover(method.grid.size[0]));
  const auto fits = [&](const SweepShape& shape) {
    return shape.threads <= allowed && shape.scratch_bytes <= target.shared_bytes;
  };
  std::optional<SweepShape> best;
  for (int columns = widest; columns >= 1; columns /= 2) {
    for (int rows = 1; rows <= (has_rows ? warp_size : 1); ++rows) {
      const SweepShape shape = gpu_tile(method, steps, columns, rows);
      if (fits(shape) && (!best || merit(shape) > merit(*best))) best = shape;
    }
  }
  if (can_span_rows(method.grid)) {
    const SweepShape spanning = gpu_tile(method, steps, widest, method.grid.size[2], true);
    if (fits(spanning)) best = spanning;
  }
  if (!best) return shape_sweep(method, target, steps - 1, threads);
  best->threads = threads > 0 ? threads : round_up(best->threads, warp_size);
  // Such a tile can be small enough for several to share a multiprocessor.
  if (best->spans_rows)
    best->resident = std::min(allowed, static_cast<int>(target.shared_bytes / best->scratch_bytes) * best->threads);
  return *best;
}

}  // namespace

int plane_axis(const Grid& grid) {
  // Across a flat box, one tile takes all the rows and has no rim.
  const bool is_flat = grid.size[2] <= 24 && grid.size[1] >= 4 * grid.size[2];
  return grid.dimensions() == 2 || is_flat ? 1 : 2;
}

Tile as_swept(const Grid& grid, const FieldRange& cells) {
  const auto& [first, extent] = std::pair(cells.first, cells.extent);
  return grid.dimensions() == 3 ? Tile{first, extent} : Tile{{first[0], 0, first[1]}, {extent[0], 1, extent[1]}};
}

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
  if (backend == Backend::cpu) return fmt::format("lattice::CpuSweep<Model, {}>", plane_axis(method.grid));
  const auto span = [&](const FieldShape& field) {
    Cell in_plane = field.first;
    in_plane[method.grid.dimensions() - 1] = 0;
    return field.view().offset(in_plane) + field.view().stride[2] * (field.size[2] + 2 * field.ghosts[2]);
  };
  const bool is_short = std::max(span(method.state_shape()), span(method.grid.word_shape())) <
                        std::numeric_limits<int>::max() - (1 << 20);
  return fmt::format("lattice::GpuSweep<Model, lattice::GpuTile{{{}, {}, {}, {}, {}}}, {}>", steps, columns, rows,
                     plane_axis(method.grid), spans_rows, is_short ? "int" : "Int64");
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
  if (target.backend == Backend::cpu) return usual_fused_steps;
  // Fusing halves the traffic, which is no gain once the rim more than doubles the work.
  const SweepShape fused = shape_for_gpu(method, target, usual_fused_steps, 0);
  return 2 * fused.columns * fused.rows >= fused.threads ? usual_fused_steps : 1;
}

SweepShape shape_sweep(const Method& method, const Target& target, int steps, int threads) {
  if (steps == 0) return {.steps = 0, .threads = threads > 0 ? threads : usual_threads};
  return target.backend == Backend::cpu ? shape_for_cpu(method, steps, threads)
                                        : shape_for_gpu(method, target, steps, threads);
}

Tile core_of(const Grid& grid, int layers) {
  const FieldRange near = grid.near_cells(layers);
  FieldRange core = grid.own_cells();
  for (int axis = 0; axis < 3; ++axis) {
    core.first[axis] += core.first[axis] > near.first[axis] ? layers : 0;
    const int end = grid.own_cells().first[axis] + core.extent[axis];
    core.extent[axis] = end - (end < near.first[axis] + near.extent[axis] ? layers : 0) - core.first[axis];
  }
  return as_swept(grid, core);
}

Int64 count_tiles_in(const Tile& core, const Tiling& tiling) {
  Int64 count = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const int start = core.first[axis] - tiling.first[axis];
    const int end = start + core.size[axis];
    const int below_end = end == tiling.box[axis] ? tiling.counts()[axis] : end / tiling.tile[axis];
    count *= std::max(below_end - divide_up(start, tiling.tile[axis]), 0);
  }
  return count;
}

Tiling tile_box(const Method& method, const Tile& core, const SweepShape& shape, const Target& target, int workers) {
  if (target.backend == Backend::cpu) return tile_for_cpu(method, shape, workers);
  const Grid& grid = method.grid;
  const Tile own = as_swept(grid, grid.own_cells());
  const int planes = grid.dimensions() == 3 ? plane_axis(grid) : 2;
  const int rows = 3 - planes;
  Tiling tiling{own.size, {shape.columns, shape.rows, shape.rows}, own.first};
  tiling.tile[rows] = divide_up(tiling.box[rows], tiling.counts()[rows]);

  const Int64 per_worker =
      std::clamp<Int64>(static_cast<Int64>(target.shared_bytes / shape.scratch_bytes), 1, most_threads / shape.threads);
  const int extra_planes = 2 * shape.steps;
  Int64 least_cost = std::numeric_limits<Int64>::max();
  // A GPU is so much faster than a network that it pays to leave it a core to sweep while the halo travels.
  const int least_layers = grid.is_cut(plane_axis(grid)) ? 4 : 1;
  Tiling tried = tiling;
  for (int depth = std::min(divide_up(tiling.box[planes], least_layers), deepest_tile); depth >= 1; --depth) {
    tried.tile[planes] = depth;
    const Int64 in_core = count_tiles_in(core, tried);
    const Int64 waves =
        divide_up(in_core, workers * per_worker) + divide_up(tried.count() - in_core, workers * per_worker);
    const Int64 cost = waves * (depth + extra_planes);
    if (cost < least_cost) tiling = tried;
    least_cost = std::min(cost, least_cost);
  }
  return tiling;
}

}  // namespace sim::lattice
