#pragma once

#include "coupling/depot.hpp"
#include "coupling/rules.hpp"
#include "lattice/host.hpp"

namespace sim::coupling {

// Queues all that passes between the particles and the lattice. Steps are the particles'.
class Exchange {
 public:
  Exchange(const lattice::Host& fluid, const particles::Immersion& particles, int substeps, Backend backend);

  [[nodiscard]] double memory() const;
  [[nodiscard]] std::vector<Program> programs() const;
  [[nodiscard]] std::string describe() const;

  void start();
  void begin_stage(std::size_t stage);
  // Before the fluid's step, if there is one.
  void before_step(const lattice::Gate& gate);
  // Anything may look at the particles after a step that `is_last` of its batch.
  void after_step(const lattice::Gate& gate, bool is_last);
  // Throws if a particle has got beyond the cells that its rank holds.
  void reject_escapes() const;
  void keep(io::StateArchive& archive) { archive.buffer("peaks of secretion", device(), peaks_); }

 private:
  [[nodiscard]] Device& device() const { return particles_.state().device; }
  [[nodiscard]] const lattice::Method& method() const { return fluid_.kernels.front()->method(); }
  [[nodiscard]] const Rules& rules() const { return rules_[stage_]; }
  [[nodiscard]] Program program(std::size_t stage) const;
  // Does nothing if the stage has no need of the task.
  void queue(const std::string& task, const lattice::Gate& gate, const LaunchShape& shape);
  // Of one for each particle.
  void queue(const std::string& task, const lattice::Gate& gate);
  void hand_over(const Depot& depot, const lattice::Gate& gate);
  void agree_on_peaks();
  void reject_trapped(const lattice::Gate& gate);

  const lattice::Host& fluid_;
  const particles::Immersion& particles_;
  int substeps_;
  Backend backend_;
  std::deque<Rules> rules_;
  Depot impulses_;
  Depot secretions_;
  int first_scalar_field_ = 0;
  std::size_t stage_ = 0;
  std::map<std::string, Kernel> kernels_;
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
