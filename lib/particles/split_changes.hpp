#pragma once

#include "particles/domain.hpp"

namespace sim::particles {

// Births, removals and terms that come and go, among several ranks. Each tells all what it has marked, so that they
// number what is left and what is new as one process would. The calls are collective, and a sort must follow each.
class SplitChanges {
 public:
  SplitChanges(World& world, Bulk& bulk, Population& population, Rewiring& rewiring, RoamingTerms& terms)
      : world_(world), state_(world.state), bulk_(bulk), population_(population), rewiring_(rewiring), terms_(terms) {}

  void change(const Events& events, UInt32 seed);
  // Joins each two particles that chose each other.
  void add_bonds(const Physics& physics, int kind, int* partners);

 private:
  void end_terms();
  std::vector<Mark> collect_particles(int* flags, int unflagged);
  // Returns the ids of all ranks' particles of this fate, in order, and counts each `change` times more.
  std::vector<int> count_fated(Fate fate, int change);

  World& world_;
  State& state_;
  Bulk& bulk_;
  Population& population_;
  Rewiring& rewiring_;
  RoamingTerms& terms_;
};

}  // namespace sim::particles
