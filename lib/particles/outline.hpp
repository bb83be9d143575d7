#pragma once

#include "particles/state.hpp"

namespace sim::particles {

// How much of each axis the bulk of the particles fills, as a small sample shows it. It tells a rod or a sheet in an
// empty box from a gas.
class Outline {
 public:
  explicit Outline(const State& state) : state_(state) {}

  // Collective. It takes a new sample only if the run is twice as old as at the last, or the count is far from then.
  void review();
  void keep(io::StateArchive& archive);

  // In cells of this width, and 1 at least. It is infinite until there has been a sample.
  [[nodiscard]] double cells(int axis, double width) const;
  // Halves a width until such cells hold no more than some hundreds each.
  [[nodiscard]] double uncrowded(double width) const;

 private:
  const State& state_;
  std::array<double, 3> spots_{};
  Int64 sampled_at_ = 0;
  int sampled_among_ = 0;
};

}  // namespace sim::particles
