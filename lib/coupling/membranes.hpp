#pragma once

#include "coupling/kernels/membrane.hpp"
#include "particles/immersion.hpp"

namespace sim::coupling {

// The surfaces that have a `membrane`. Their forces and energies go to the particles' `membrane_fields`.
class Membranes {
 public:
  explicit Membranes(const particles::Immersion& particles);

  [[nodiscard]] double memory() const;
  [[nodiscard]] Program program() const;
  [[nodiscard]] std::string describe() const;

  void start();
  // For the present positions.
  void queue(const lattice::Gate& gate) const;

 private:
  void add(const particles::Surface& surface);

  const particles::Immersion& particles_;
  int first_field_;
  std::vector<Membrane> membranes_;
  std::vector<Vertex> vertices_;
  std::vector<Corner> corners_;
  std::vector<Hinge> hinges_;
  std::vector<Patch> patches_;
  std::vector<Buffer> buffers_;
  MembraneArguments<particles::AnyReal> arguments_{};
  std::vector<std::pair<Kernel, int>> passes_;  // with the items of each
};

}  // namespace sim::coupling
