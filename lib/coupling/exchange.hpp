#pragma once

#include "coupling/rules.hpp"
#include "lattice/host.hpp"

namespace sim::coupling {

// Queues all that passes between the particles and the lattice. Steps are the particles'.
class Exchange {
 public:
  Exchange(const lattice::Host& fluid, const particles::Immersion& particles, int substeps);

  [[nodiscard]] double memory() const;
  [[nodiscard]] std::vector<Program> programs() const;
  [[nodiscard]] std::string describe() const;

  void start();
  void begin_stage(std::size_t stage);
  // Before the fluid's step, if there is one.
  void before_step(const lattice::Gate& gate);
  void after_step(const lattice::Gate& gate);
  // Throws if a particle has got beyond the cells that its rank holds.
  void reject_escapes() const;
  void keep(io::StateArchive& archive) { archive.buffer("peaks of secretion", device(), peaks_); }

 private:
  [[nodiscard]] Device& device() const { return particles_.state().device; }
  [[nodiscard]] const lattice::Method& method() const { return fluid_.kernels.front()->method(); }
  [[nodiscard]] const Rules& rules() const { return rules_[stage_]; }
  [[nodiscard]] std::size_t impulse_bytes() const;
  [[nodiscard]] std::size_t secretion_bytes() const;
  [[nodiscard]] Int64 held_cells() const { return method().grid.extent().held_cells().count(); }
  // Whether what particles leave is found by looking at every cell, rather than through their claims.
  [[nodiscard]] bool sweeps_cells() const;
  [[nodiscard]] Program program(std::size_t stage) const;
  // Does nothing if the stage has no need of the task.
  void queue(const std::string& task, const lattice::Gate& gate);
  // Gives the fluid the "Impulses" or "Secretions" in a buffer.
  void hand_over(const std::string& kind, const Buffer& deposits, const lattice::Gate& gate);
  void agree_on_peaks();
  void reject_trapped(const lattice::Gate& gate);

  const lattice::Host& fluid_;
  const particles::Immersion& particles_;
  int substeps_;
  std::deque<Rules> rules_;
  int first_scalar_field_ = 0;
  std::size_t stage_ = 0;
  std::map<std::string, Kernel> kernels_;
  Buffer impulses_;
  Buffer footprints_;
  Buffer secretions_;
  Buffer peaks_;
  Buffer trapped_;
  Buffer escaped_;
};

// The gate of one of the particles' steps.
inline lattice::Gate gate_at(const particles::State& state, Int64 step) {
  return {&state.status_on_device.data<particles::Status>()->halt, step};
}

// The place of one of the particles' fields.
inline int field_number(const particles::Immersion& particles, const std::string& name) {
  const std::vector<std::string>& names = particles.properties().user_fields.names();
  return static_cast<int>(std::ranges::find(names, name) - names.begin());
}

}  // namespace sim::coupling
