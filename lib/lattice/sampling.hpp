#pragma once

#include "lattice/physics.hpp"

namespace sim::lattice {

// Evaluates formulas on the host at a few thousand places and times, spread evenly over a region.
class Sampler {
 public:
  Sampler(const Grid& grid, Int64 steps) : grid_(grid), steps_(steps) {}

  [[nodiscard]] Sampler within(const Expression& where) const;
  [[nodiscard]] Sampler on_face(int face) const;

  // Throws at `setting` if a value is not finite. Nothing if no sample fell in the region.
  [[nodiscard]] std::optional<Range> range(const Expression& value, const scenario::Setting& setting) const;
  [[nodiscard]] double longest(const VectorFormula& vector, const scenario::Setting& setting) const;

 private:
  Grid grid_;
  Int64 steps_;
  Expression where_{1, formula::Type::condition};
  int face_ = -1;
};

}  // namespace sim::lattice
