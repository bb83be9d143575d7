#pragma once

#include "coupling/kernels/split_membrane.hpp"
#include "particles/immersion.hpp"

namespace sim::coupling {

// The surfaces that have a `membrane`. Their forces and energies go to the particles' `membrane_fields`.
class Membranes {
 public:
  explicit Membranes(const particles::Immersion& particles);

  [[nodiscard]] double memory() const;
  [[nodiscard]] Program program() const;
  [[nodiscard]] std::string describe() const;

  // Before the particles start.
  void start();
  // Collective. For the present positions.
  void queue(const lattice::Gate& gate) const;

 private:
  void add(const particles::Surface& surface, int copy);
  [[nodiscard]] SplitMembraneArguments<particles::AnyReal> split_arguments() const;
  void queue_split(const std::string& pass) const;
  void sum_over_ranks(UInt64* words, std::size_t count) const;

  const particles::Immersion& particles_;
  int first_field_;
  std::vector<Membrane> membranes_;
  std::vector<Vertex> vertices_;
  std::vector<Corner> corners_;
  std::vector<Hinge> hinges_;
  std::vector<Patch> patches_;
  std::vector<Buffer> buffers_;
  MembraneArguments<particles::AnyReal> arguments_{};
  std::map<std::string, Kernel> passes_;
  Int64 triangles_ = 0;
  Buffer first_ids_;
  Buffer sums_;  // among several ranks: the origins, the volumes and the span
};

}  // namespace sim::coupling
