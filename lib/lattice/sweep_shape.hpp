#pragma once

#include "lattice/kernels/sweep.hpp"
#include "lattice/model.hpp"

namespace sim::lattice {

// How a sweep of some steps is laid out on a target. On a GPU it hardly depends on the size of the box. On the CPU
// one kernel takes any tile up to this size, and any number of steps up to this many.
struct SweepShape {
  int steps;  // 0 for the plain step, which has no tiles
  int columns = 0;
  int rows = 0;
  int threads = 0;
  std::size_t scratch_bytes = 0;
  bool spans_rows = false;      // on a GPU, as in GpuTile
  int resident = 0;             // as in Program::Entry
  bool outgrows_cache = false;  // on the CPU, for less rim: its rings reach into the cache that cores share

  // The kernel's C++ type, for a model named `Model`.
  [[nodiscard]] std::string type(const Method& method, Backend backend) const;
};

// The most that `auto` takes without trials, and so the depth of halos.
constexpr int usual_fused_steps = 2;

// The most threads whose registers hold a sweep. One spilled register costs a fifth of the speed.
int roomy_threads(const Method& method, int steps);
Layout best_layout(const Method& method, const Target& target);
bool is_faster_sparse(const Method& method, const Target& target, double fluid_cells);
int best_steps_per_sweep(const Method& method, const Target& target);

// With fewer steps than asked if `threads` leaves no room for their rims. 0 threads leaves the choice open.
SweepShape shape_sweep(const Method& method, const Target& target, int steps, int threads);

// The axis that tiles are marched along.
int plane_axis(const Grid& grid);
Tile as_swept(const Grid& grid, const FieldRange& cells);
// This rank's cells, less the layers that other ranks need.
Tile core_of(const Grid& grid, int layers);
Int64 count_tiles_in(const Tile& core, const Tiling& tiling);

// Cuts this rank's cells so that the workers finish together, with few planes computed twice.
Tiling tile_box(const Method& method, const Tile& core, const SweepShape& shape, const Target& target, int workers);

}  // namespace sim::lattice
