#pragma once

#include "lattice/sweep_shape.hpp"

namespace sim::lattice {

SweepShape shape_for_cpu(const Method& method, int steps, int threads);

// Cuts this rank's cells into tiles whose rings stay in a core's cache, with the least work for the slowest worker. No
// tile is wider or taller than the shape.
Tiling tile_for_cpu(const Method& method, const SweepShape& shape, int workers);

// The shapes that are worth trying, with the likeliest to be fastest first.
std::vector<SweepShape> promising_shapes_for_cpu(const Method& method, int workers);

}  // namespace sim::lattice
