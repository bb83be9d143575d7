#pragma once

#include "particles/topology.hpp"

namespace sim::particles {

// Keeps the particles in the order of their bins.
class Sorter {
 public:
  explicit Sorter(State& state) : state_(state) {}

  [[nodiscard]] Program program() const;
  [[nodiscard]] double memory() const;

  // Queues a sort into bins that suit a search this far, and brings these tables up to date.
  void sort(double reach, const std::vector<const LinkTable*>& tables);
  // Only the tables.
  void link(const std::vector<const LinkTable*>& tables);

  [[nodiscard]] const Bins& bins() const { return bins_; }
  // How many bins a search must look each way, for anchors that are up to this far apart.
  [[nodiscard]] Array<int, 3> range(double distance) const;

 private:
  static Int64 most_bins(int count);
  void choose_bins(double reach);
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
