#pragma once

#include "coupling/kernels/arguments.hpp"
#include "lattice/state.hpp"
#include "particles/state.hpp"

namespace sim::coupling {

// The memory in which one kind of deposit waits for the fluid, and the kernels that take it there.
class Depot {
 public:
  struct Kind {
    std::string name;        // of its type in deposits.hpp
    int room;                // for sums in each cell; 0 if the run has none of this kind
    std::size_t word_bytes;  // of each on a GPU
    int points;              // of the widest footprint
  };

  Depot(Kind kind, const lattice::Grid& grid, const particles::State& beads, Backend backend);

  [[nodiscard]] double memory() const { return static_cast<double>(sum_bytes() + slot_bytes() + mark_bytes()); }
  // The first is to come before `fold`, and the second after it.
  [[nodiscard]] std::string task_before() const { return "Deliver" + kind_.name; }
  [[nodiscard]] std::string task_after() const { return (sweeps_cells() ? "Sweep" : "Take") + kind_.name; }
  [[nodiscard]] std::vector<Program::Entry> entries() const;
  [[nodiscard]] LaunchShape shape() const;

  // For the particles that there are now.
  DepotView view();
  // Passes other ranks what was left in their cells.
  void fold(lattice::Halos& halos) const;

 private:
  [[nodiscard]] Int64 slabs() const { return divide_up(held_.count() / held_.extent[0], Int64{1} << slab_shift_); }
  [[nodiscard]] Int64 blocks() const;
  [[nodiscard]] Int64 sums_apart() const;
  [[nodiscard]] Int64 marks_for_slab() const { return round_up(divide_up(beads_.padded, marks_in_word), 8); }
  [[nodiscard]] std::size_t sum_bytes() const;
  [[nodiscard]] std::size_t slot_bytes() const;
  [[nodiscard]] std::size_t mark_bytes() const;
  // Whether a GPU finds what particles leave by looking at every cell, rather than through their claims.
  [[nodiscard]] bool sweeps_cells() const;

  Kind kind_;
  const lattice::Grid& grid_;
  FieldRange held_;
  const particles::State& beads_;
  bool is_on_gpu_;
  int slab_shift_ = 0;  // a slab has 2 to this power of rows
  Buffer sums_;
  Buffer by_slot_;
  Buffer marks_;
};

}  // namespace sim::coupling
