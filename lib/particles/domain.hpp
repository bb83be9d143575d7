#pragma once

#include "particles/population.hpp"
#include "particles/roaming_terms.hpp"

namespace sim::particles {

// One rank's part of the box. At each sort, particles that have left it go to their new ranks, and it is surrounded
// with ghosts: copies of the other ranks' particles that its own may meet before the next. Its calls are collective.
//
// Positions are the same whole numbers on every rank, and wrap by themselves, so a ghost is never shifted, and one copy
// serves for all its images.
class Domain {
 public:
  struct Request {
    Mixture mixture;
    double bin_margin;
    double search_reach;  // the farthest that anything but the lists looks
    double skin;
    const Row* lists;  // of the last sort, if it made any
  };

  Domain(World& world, const Physics& physics, Bulk& bulk, Population& population, Rewiring& rewiring);

  Cuts cuts;
  RoamingTerms terms;

  // Before the run.
  void reach_at_least(double distance) { least_reach_ = std::max(least_reach_, distance); }
  // For a guest whose particles must have certain others near. At each sort it is asked how far apart along an axis
  // those are on this rank, or infinity if one is missing.
  std::function<double()> guest_span;
  void begin_stage(const Physics& physics) { physics_ = &physics; }

  void sort(const Request& request);
  void refresh(Ghosts what);
  // Only if there are terms or a guest.
  [[nodiscard]] Directory directory() const {
    return {directory_.data<Directory::Entry>(), state_.tags(state_.velocities), directory_bits_};
  }

  // What a checkpoint needs to make the same domains again.
  [[nodiscard]] std::vector<UInt64> memento() const;
  // With no memento, the ranks are others.
  void resume(const std::vector<UInt64>& memento);
  [[nodiscard]] std::string summary() const;

 private:
  void balance(const Row* lists);
  // Returns how many slots are then in use, with those that were left.
  int migrate();
  void sort_own(int slots);
  void gather_ghosts(double width);
  // Returns how wide the ghosts must be for the terms.
  double deliver_terms(double width, const Request& request);
  void enrol();
  [[nodiscard]] Cargo from_slot(Cargo cargo, int first) const;
  void clear(const Buffer& records, int first, int end);

  World& world_;
  State& state_;
  Bulk& bulk_;
  Population& population_;
  Rewiring& rewiring_;
  const Physics* physics_;
  Courier migrants_;
  Courier ghosts_;
  Buffer seats_;  // of the ghosts, in the order that they arrive
  Buffer directory_;
  int directory_bits_ = 0;
  Buffer scratch_;
  double least_reach_ = 0;
  double terms_width_ = 0;
  int sorted_ = 0;
  Int64 balance_at_ = -1;
  bool is_resuming_ = false;
  std::vector<int> counts_;  // of each rank
};

}  // namespace sim::particles
