#include "lattice/cpu_tiling.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "lattice/kernels/tile_span.hpp"
#include "parallel/world.hpp"

namespace sim::lattice {
namespace {

// What a tile may take of a core's second-level cache. Where that is small or unknown, the next is taken to be near.
Int64 cache_bytes() {
  static const Int64 bytes = std::max<Int64>(::sysconf(_SC_LEVEL2_CACHE_SIZE), 1 << 20) * 9 / 10;
  return bytes;
}

// What one cut of the box asks of a core.
class TileCosts {
 public:
  TileCosts(const Method& method, const SweepShape& shape, int workers)
      : extent_(method.grid.extent()),
        dimensions_(method.grid.dimensions()),
        row_axis_(dimensions_ == 3 ? 3 - plane_axis(method.grid) : 1),
        steps_(shape.steps),
        outgrows_cache_(shape.outgrows_cache),
        real_bytes_(static_cast<int>(method.real_bytes())),
        // Rising channels wait for two planes, and the state passes through meanwhile.
        bytes_per_cell_((steps_ * method.channels() * 5 / 4 + 2 * method.state_shape().components + 2) * real_bytes_),
        work_cycles_(6.0 * method.channels()),
        // Many cores have to share the way to memory.
        traffic_cycles_((workers * parallel::size() > 4 ? 10.0 : 5.0) * method.state_shape().components) {}

  [[nodiscard]] bool fits(const Cell& tile) const {
    const int pitch = ring_pitch(span(tile, 0), real_bytes_);
    const int rows = span(tile, row_axis_);
    // Below this size, the rim costs more than the next cache does.
    const bool is_least = tile[0] * real_bytes_ <= 4 * line_bytes && tile[row_axis_] <= 4 * steps_;
    return ring_rows(dimensions_, rows, true) * pitch * real_bytes_ < ring_bytes &&
           ((rows + dimensions_) * pitch * bytes_per_cell_ <= cache_bytes() || is_least || outgrows_cache_);
  }

  // A guess at the cycles that a step of the tile takes.
  [[nodiscard]] double cycles(const Cell& tile) const {
    return work(tile) * work_cycles_ + traffic(tile) * traffic_cycles_ / steps_;
  }

 private:
  // In lines of each component, read and written. A rim along x takes lines of its own.
  [[nodiscard]] double traffic(const Cell& tile) const {
    const int lines = divide_up(tile[0] * real_bytes_, line_bytes);
    return (lines + (span(tile, 0) > tile[0] ? 2.0 : 0)) * span(tile, 1) * span(tile, 2) +
           1.0 * lines * tile[1] * tile[2];
  }

  // In vectors. Most steps leave out part of the rim, and each row costs something to start.
  [[nodiscard]] double work(const Cell& tile) const {
    const auto layers = [&](int axis) { return 0.4 * tile[axis] + 0.6 * span(tile, axis); };
    return (divide_up(span(tile, 0) * real_bytes_, line_bytes) + 0.7) * layers(1) * layers(2);
  }

  // Of the tile that has the most rim.
  [[nodiscard]] int span(const Cell& tile, int tile_axis) const {
    if (dimensions_ == 2 && tile_axis == 1) return 1;
    const int axis = std::min(tile_axis, dimensions_ - 1);
    const int size = tile[tile_axis];
    return size < extent_.size[axis] ? size + 2 * steps_ : Span::of(extent_, axis, 0, size, steps_).size();
  }

  Extent extent_;
  int dimensions_;
  int row_axis_;  // of the tiling
  int steps_;
  bool outgrows_cache_;
  int real_bytes_;
  int bytes_per_cell_;
  double work_cycles_;
  double traffic_cycles_;
};

// The sizes, up to `most`, that cut a length into nearly equal parts. The largest is first.
std::vector<int> even_parts(int length, int most, int unit = 1) {
  std::vector<int> sizes;
  for (int size = round_up(std::min(length, most), unit); size > 0; size -= unit) {
    if (size == round_up(divide_up(length, divide_up(length, size)), unit)) sizes.push_back(std::min(size, length));
  }
  return sizes;
}

struct Cut {
  Tiling tiling{};
  double cycles = std::numeric_limits<double>::infinity();
};

Cut best_cut(const Method& method, const SweepShape& shape, int workers) {
  const Tile own = as_swept(method.grid, method.grid.own_cells());
  const TileCosts costs(method, shape, workers);
  const std::vector<int> heights = even_parts(own.size[1], shape.rows);
  const std::vector<int> depths = even_parts(own.size[2], deepest_tile);
  Cut best;
  for (const int columns : even_parts(own.size[0], shape.columns, line_bytes / static_cast<int>(method.real_bytes()))) {
    for (const int rows : heights) {
      for (const int planes : depths) {
        const Tiling tried{own.size, {columns, rows, planes}, own.first};
        if (!costs.fits(tried.tile)) continue;
        const double cycles = static_cast<double>(divide_up<Int64>(tried.count(), workers)) * costs.cycles(tried.tile);
        if (cycles < best.cycles) best = {tried, cycles};
      }
    }
  }
  return best;
}

}  // namespace

SweepShape shape_for_cpu(const Method& method, int steps, int threads) {
  SweepShape shape{steps, widest_tile, deepest_tile, std::max(threads, 1),
                   static_cast<std::size_t>(steps * method.channels() + 1) * ring_bytes};
  if (threads > 0) {
    shape.columns = std::min({shape.columns, threads, method.grid.size[0]});
    shape.rows = std::min(shape.rows, threads / shape.columns);
  }
  return shape;
}

Tiling tile_for_cpu(const Method& method, const SweepShape& shape, int workers) {
  return best_cut(method, shape, workers).tiling;
}

std::vector<SweepShape> promising_shapes_for_cpu(const Method& method, int workers) {
  constexpr double doubt = 1.2;
  std::vector<SweepShape> promising;
  for (const bool outgrows_cache : {false, true}) {
    std::multimap<double, SweepShape> guesses;
    for (int steps = 1; steps <= most_fused_steps; ++steps) {
      SweepShape shape = shape_for_cpu(method, steps, 0);
      const double cycles_within_cache = best_cut(method, shape, workers).cycles;
      shape.outgrows_cache = outgrows_cache;
      const double cycles = best_cut(method, shape, workers).cycles;
      if (!outgrows_cache || 1.05 * cycles < cycles_within_cache) guesses.emplace(cycles, shape);
    }
    for (const auto& [cycles, shape] : guesses | std::views::take(outgrows_cache ? 1 : 2)) {
      if (cycles <= doubt * guesses.begin()->first) promising.push_back(shape);
    }
  }
  return promising;
}

}  // namespace sim::lattice
