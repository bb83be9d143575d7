#pragma once

#include "parallel/partition.hpp"
#include "particles/bulk.hpp"

namespace sim::particles {

// The planes that cut the box into a domain for each rank. They scale with the box.
class Cuts {
 public:
  // Even ones, with the least area.
  explicit Cuts(const State& state);

  // These are then never moved.
  void fix(const parallel::Partition& partition);
  [[nodiscard]] bool are_fixed() const { return are_fixed_; }
  [[nodiscard]] std::string describe() const;

  // How much larger an even domain is with ghosts this wide.
  [[nodiscard]] double swelling(double width) const;
  [[nodiscard]] Region own_domain() const;
  Array<Slabs, 3> slabs();

  // Collective. Moves them so that the slabs along each axis have equal work, unless they nearly do. The work is
  // counted and never timed, so that runs repeat. `lists` are those of the first `listed` slots.
  void balance(Bulk& bulk, const Row* lists, int listed);

  // End to end.
  [[nodiscard]] std::vector<UInt64> edges() const;
  void set_edges(std::span<const UInt64> all);

 private:
  void adopt(const parallel::Partition& partition);
  void level(int axis, std::span<const UInt64> slices);
  [[nodiscard]] int count(int axis) const { return static_cast<int>(edges_.at(axis).size()) - 1; }

  const State& state_;
  std::array<std::vector<UInt64>, 3> edges_;
  Array<int, 3> own_slabs_{};
  bool are_fixed_ = false;
  Buffer on_device_;
  bool are_sent_ = false;
};

}  // namespace sim::particles
