#pragma once

#include "particles/engine.hpp"

namespace sim::particles {

// All that a Medium may know of the particles' engine.
class Immersion {
 public:
  Immersion(ParticleEngine& engine, Medium& medium) : engine_(engine) { engine.medium_ = &medium; }

  [[nodiscard]] const State& state() const { return engine_.world_.state; }
  [[nodiscard]] ParticleView<AnyReal> view() const { return engine_.viewpoint_.particles(); }
  [[nodiscard]] const Creation& creation() const { return engine_.creation_; }
  [[nodiscard]] const Properties& properties() const { return engine_.properties_; }
  [[nodiscard]] const Physics& physics(std::size_t stage) const { return engine_.physics_[stage]; }

  // How far a particle may stray from its anchor before the lists are stale.
  [[nodiscard]] double leash() const {
    return std::max(engine_.world_.neighbours.reach() - physics(engine_.stage_).pairs.longest, 0.0) / 2;
  }

  // Before the run, among several ranks: the domains are these blocks for good, and no particle begins a step farther
  // than `longest_stray` outside its own.
  void fix_domains(const parallel::Partition& blocks, double longest_stray) const {
    Neighbours& neighbours = engine_.world_.neighbours;
    if (neighbours.domain == nullptr) return;
    neighbours.domain->cuts.fix(blocks);
    neighbours.widest_skin = 2 * longest_stray;
  }

  // Null in one process.
  [[nodiscard]] Domain* domain() const { return engine_.world_.neighbours.domain; }

  // Leaves the forces where `ParticleElement` reads them.
  void queue_forces(Int64 step) const { engine_.stepper().queue_closing(step, false); }

  // Counts a formula of each particle towards the potential energy.
  void add_energy(const Expression& energy) const {
    for (Physics& physics : engine_.physics_) physics.fields.wall_energy = physics.fields.wall_energy + energy;
  }

 private:
  ParticleEngine& engine_;
};

}  // namespace sim::particles
