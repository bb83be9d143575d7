#pragma once

#include "particles/properties.hpp"

namespace sim::particles {

// What acts between any two particles in one stage.
struct Pairs {
  // The force over the distance, its conservative part, and the energy. Empty if there are no pairs.
  std::vector<Expression> law;
  // For each ordered pair of types: the longest cutoff, or 0; and the paths of its entries.
  std::vector<double> cutoffs;
  std::vector<std::string> entries;
  double shortest = 0;
  double longest = 0;
  std::optional<Expression> temperature;  // if some are dissipative
  int excluded_up_to = pair_part;         // the last part whose members feel no pair force

  Pairs(const scenario::Stage& stage, std::size_t stage_number, const Configuration& configuration,
        const Properties& properties);

  [[nodiscard]] bool exist() const { return !law.empty(); }
  [[nodiscard]] bool excludes() const { return exist() && excluded_up_to != pair_part; }
  [[nodiscard]] bool have_one_cutoff() const { return std::ranges::count(cutoffs, longest) == std::ssize(cutoffs); }
};

}  // namespace sim::particles
