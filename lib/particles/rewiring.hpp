#pragma once

#include "particles/bulk.hpp"
#include "particles/kernels/rewiring.hpp"
#include "particles/stepper.hpp"

namespace sim::particles {

// The one owner of a topology that changes. Terms stay in the order in which they came to be, and the particles' tables
// of terms and of exclusions are made from them.
class Rewiring {
 public:
  Rewiring(World& world, const Configuration& configuration, Bulk& bulk);

  void start();
  // Where a part's rules mark the terms that end.
  [[nodiscard]] int* endings(int part) const { return endings_.at(part).data<int>(); }

  // Drops the terms that are marked, those of particles that are fated to go, and those along a bond that ends.
  void end_terms(const Physics& physics);
  void renumber(UInt64* new_ids);
  // Joins each two particles that chose each other.
  void add_bonds(const Physics& physics, int kind, const int* partners);

  // Must follow a change of the particles. The others keep the tables by id up to date, and the sorter those by slot.
  void list_terms();
  // Must follow any change.
  void list_exclusions(int up_to);

  // For one process.
  void keep(io::StateArchive& archive);

  // For several ranks, which make the changes themselves.
  [[nodiscard]] const std::vector<int>& parts() const { return parts_; }
  // Those that `end_terms` would drop, as far as this rank can tell. The bonds must be asked for last.
  std::vector<Mark> find_ending_terms(int part);
  void make_room(int part, Int64 count, int columns);

  Int64 next_label = 0;  // of a bond

 private:
  // Takes turns with a part's own.
  struct Spare {
    Buffer members;
    Buffer kinds;
    Buffer labels;
  };

  void close_up(int part, const UInt64* places, std::size_t kept);
  [[nodiscard]] TermArguments arguments(int part, UInt64* sums) const;
  void make_room(LinkTable& table, int ids_per_entry, Int64 entries);

  World& world_;
  State& state_;
  const Changes& changes_;
  Bulk& bulk_;
  std::vector<int> parts_;  // that may have terms, with the bonds last
  std::array<Buffer, part_count> endings_;
  std::array<Spare, part_count> spares_;
  Buffer sums_;
  Buffer next_entries_;  // of the bonds' table by id
};

}  // namespace sim::particles
