#pragma once

#include "lattice/physics.hpp"

namespace sim::lattice {

// Evaluates formulas on the host at a few thousand places and times, spread evenly over a region.
class Sampler {
 public:
  Sampler(Grid grid, Int64 steps) : grid_(std::move(grid)), steps_(steps) {}

  [[nodiscard]] Sampler within(const Expression& where) const;
  [[nodiscard]] Sampler on_face(int face) const;

  // Samples will spread this variable over a range. It is otherwise 0.
  void vary(int slot, const Range& range);

  // Throws at `setting` if a value is not finite. Empty if no sample fell in the region.
  [[nodiscard]] Range range(const Expression& value, const scenario::Setting& setting) const;
  [[nodiscard]] Range positive_range(const Expression& value, const scenario::Setting& setting) const;
  [[nodiscard]] bool reads_file() const { return uses_slot(where_, slot::file_value); }
  // Of the box, that the region covers.
  [[nodiscard]] double share() const;
  [[nodiscard]] double longest(const VectorFormula& vector, const scenario::Setting& setting) const;
  // Whether the velocity runs along the region's surface. False if no sample finds that surface moving.
  [[nodiscard]] bool slides(const VectorFormula& velocity) const;
  // How quickly the variables in the slots from `first` on act on themselves, alone or in pairs, if they change at
  // these rates.
  [[nodiscard]] double feedback(std::span<const Expression> rates, int first, const scenario::Setting& setting) const;

  // Sets the variables of one sample.
  formula::Context draw(int sample, std::vector<double>& variables) const;

 private:
  static constexpr int samples = 4096;

  Grid grid_;
  Int64 steps_;
  Expression where_{1, formula::Type::condition};
  int face_ = -1;
  std::vector<Range> ranges_ = std::vector<Range>(slot::first_scalar);  // by slot
};

}  // namespace sim::lattice
