#pragma once

#include "particles/mixture.hpp"
#include "particles/outline.hpp"
#include "particles/topology.hpp"

namespace sim::particles {

// Keeps the particles in the order of their bins.
class Sorter {
 public:
  explicit Sorter(State& state) : outline(state), state_(state) {}

  Outline outline;

  [[nodiscard]] Program program(Backend backend) const;
  [[nodiscard]] double memory() const;

  // Queues a sort into bins that suit a search this far beyond the cutoffs, and brings these tables up to date.
  void sort(const Mixture& mixture, double skin, const std::vector<const LinkTable*>& tables);
  // Only the tables.
  void link(const std::vector<const LinkTable*>& tables);

  // Among several ranks a `Domain` sorts, with these. It gives the own particles first, and then the ghosts.
  void choose_bins(const Mixture& mixture, double skin);
  // Queues the search for each one's place among them. One with a negative id gets -1.
  Strided find_targets(const Buffer& positions, const Buffer& velocities, int count, bool are_ghosts);
  // How many of the own got a place.
  [[nodiscard]] int count_sorted() const;

  // For a search this far, while particles are up to half of `gap` from their anchors.
  [[nodiscard]] Bins bins(double reach, double gap) const;
  // How far a search must look each way, for anchors that are up to this far away.
  [[nodiscard]] BinRange range(double distance) const { return range({distance, distance}); }
  [[nodiscard]] BinRange range(const std::array<double, 2>& in_each_grid) const;

 private:
  [[nodiscard]] Int64 usual_bins() const;
  [[nodiscard]] Int64 most_bins() const;
  [[nodiscard]] BinGrid choose_grid(double reach, double count, Int64 most) const;
  [[nodiscard]] double bins_for_domain(int axis, double across, double reach) const;
  void fit_tables();
  void fit_tickets();
  void group_ids(const SortArguments<AnyReal>& sort);
  [[nodiscard]] SortArguments<AnyReal> arguments() const;
  void queue(const char* name, const SortArguments<AnyReal>& sort);

  State& state_;
  Bins bins_{};
  Buffer tallies_;
  Buffer firsts_;
  Buffer ghost_firsts_;
  Buffer sums_;  // three levels of them
  Buffer tickets_;
  Buffer ids_;
  std::map<std::string, Kernel> kernels_;
};

// A shape for kernels that give each item to one thread, which leaves a small job to few of the CPU's cores.
LaunchShape shape_for_items(const Device& device, Int64 items, int gpu_threads = usual_threads);

}  // namespace sim::particles
