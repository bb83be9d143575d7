#pragma once

#include "lattice/geometry.hpp"
#include "lattice/kernels/statistics.hpp"

namespace sim::lattice {

// All that the lattice holds on its device.
struct State {
  Geometry geometry;
  Field present;
  Field spare;
  Buffer tally;
  Int64 step = 0;
};

}  // namespace sim::lattice
