#pragma once

#include "lattice/geometry.hpp"
#include "lattice/halos.hpp"
#include "lattice/kernels/sweep.hpp"
#include "lattice/sparse_halo.hpp"

namespace sim::lattice {

// What the sparse layout steps. Between runs of steps it holds nothing that the state does not.
struct SparseLists {
  CellList cells;
  Buffer words;
  Buffer sources;
  Buffer sent;
  Buffer sending;
  std::optional<SparseHalo> halo;
};

class Guest;

// All that the lattice holds. Only `present` and the numbers at the end carry the flow on. Between runs
// of steps, its halo is up to date as deep as the stage's Marcher reaches.
struct State {
  Geometry geometry;
  Halos halos;
  Field present;
  Field spare;
  SparseLists sparse;
  Buffer tally;
  Guest* guest = nullptr;
  Int64 step = 0;
  double outlet_surge = 0;  // see Absorber
  double lasting_outflow = 0;
  double first_excess_mass = 0;  // see MassKeeper

  // Returns whether there was none.
  bool make_spare(Device& device) {
    if (spare.view().origin != nullptr) return false;
    spare = Field(device, present.shape());
    return true;
  }

  // Forgets single steps that were queued, but whose gates were shut.
  void take_back_to(Int64 earlier) {
    for (; step > earlier; --step) std::swap(present, spare);
  }
};

}  // namespace sim::lattice
