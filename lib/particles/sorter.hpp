#pragma once

#include "particles/mixture.hpp"
#include "particles/topology.hpp"

namespace sim::particles {

// Keeps the particles in the order of their bins.
class Sorter {
 public:
  explicit Sorter(State& state) : state_(state) {}

  [[nodiscard]] Program program() const;
  [[nodiscard]] double memory() const;

  // Queues a sort into bins that suit a search this far beyond the cutoffs, and brings these tables up to date.
  void sort(const Mixture& mixture, double skin, const std::vector<const LinkTable*>& tables);
  // Only the tables.
  void link(const std::vector<const LinkTable*>& tables);

  [[nodiscard]] const Bins& bins() const { return bins_; }
  // How far a search must look each way, for anchors that are up to this far away.
  [[nodiscard]] BinRange range(double distance) const { return range({distance, distance}); }
  [[nodiscard]] BinRange range(const std::array<double, 2>& in_each_grid) const;

 private:
  static Int64 most_bins(int count);
  [[nodiscard]] BinGrid choose_grid(double reach, double count, Int64 most) const;
  void start();

  State& state_;
  Bins bins_{};
  Buffer tallies_;
  Buffer firsts_;
  std::array<Buffer, 3> sums_;
  Buffer tickets_;
  Buffer ids_;
  std::map<std::string, Kernel> kernels_;
};

// A shape for kernels that give each item to one thread, which leaves a small job to few of the CPU's cores.
LaunchShape shape_for_items(const Device& device, Int64 items, int gpu_threads = usual_threads);

}  // namespace sim::particles
