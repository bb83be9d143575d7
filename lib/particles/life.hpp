#pragma once

#include "particles/laws.hpp"
#include "particles/split_changes.hpp"

namespace sim::particles {

// All that happens to particles besides motion: births, removals, terms that come and go, species, and
// moves between ranks.
// Kernels only mark what is to change. The changes are made between steps, on the device.
class Life {
 public:
  Life(Viewpoint& viewpoint, Properties& properties, const std::deque<Physics>& physics,
       const std::deque<StageElements>& elements);

  [[nodiscard]] std::vector<Program> programs() const;
  // Whether steps can be queued with no wait between them.
  [[nodiscard]] bool can_batch() const;
  // Whether it queues nothing between steps.
  [[nodiscard]] bool is_idle() const { return can_batch() && !laws_[stage_].has_flows(); }

  void start();
  // Before the lists are built.
  void begin_stage(std::size_t stage);
  void queue_before_step(Int64 step);
  void queue_after_step(Int64 step, Stepper& stepper);
  // Makes the changes that the fetched status tells of, and rebuilds the lists if they are stale or need it for that.
  void respond(bool has_stepped);
  // With the particles' state, and before their lists.
  void keep(io::StateArchive& archive);

 private:
  [[nodiscard]] const Physics& physics() const { return physics_[stage_]; }
  [[nodiscard]] bool excludes() const { return changes_.any() && !domain_ && physics().pairs.excludes(); }
  void change(const Events& events);
  // Returns whether any formed that the tables by slot lack.
  bool form_bonds();
  void rebuild(bool is_early);

  World& world_;
  const Changes& changes_;
  const std::deque<Physics>& physics_;
  std::size_t species_;
  Bulk bulk_;
  Population population_;
  Rewiring rewiring_;
  std::optional<Domain> domain_;
  std::optional<SplitChanges> split_changes_;
  std::deque<Laws> laws_;
  std::size_t stage_ = 0;
  Buffer next_amounts_;
  Buffer partners_;
};

}  // namespace sim::particles
