#pragma once

#include "particles/properties.hpp"

namespace sim::particles {

// For the pairs of two types that a flux or a `form` is about.
struct Search {
  Array<int, 2> types;
  double reach;
};

// `distance` is the rule's key for the reach.
Search read_search(const scenario::Stage& stage, const Configuration& configuration, const scenario::Setting& rule,
                   const char* distance);

// What acts between any two particles in one stage.
struct Pairs {
  // The force over the distance, its conservative part, and the energy. Empty if there are no pairs.
  std::vector<Expression> law;
  // For each ordered pair of types: how far it is listed, or 0; and the paths of its entries. That is its longest
  // cutoff, or the reach of a search that is a little longer.
  std::vector<double> cutoffs;
  std::vector<std::string> entries;
  double shortest = 0;
  double longest = 0;
  double force_range = 0;                 // the longest, leaving searches aside
  std::optional<Expression> temperature;  // if some are dissipative
  int excluded_up_to = pair_part;         // the last part whose members feel no pair force

  Pairs(const scenario::Stage& stage, std::size_t stage_number, const Configuration& configuration,
        const Properties& properties);

  [[nodiscard]] bool exist() const { return !law.empty(); }
  [[nodiscard]] bool excludes() const { return exist() && excluded_up_to != pair_part; }
  [[nodiscard]] bool have_one_cutoff() const { return std::ranges::count(cutoffs, longest) == std::ssize(cutoffs); }
  // Whether the neighbour lists hold all that it would find.
  [[nodiscard]] bool lists(const Search& search) const { return !excludes() && cutoff(search.types) >= search.reach; }

 private:
  [[nodiscard]] double cutoff(Array<int, 2> types) const { return cutoffs[types[0] * type_count_ + types[1]]; }
  void stretch_to_searches(const scenario::Stage& stage, const Configuration& configuration);

  std::size_t type_count_;
};

}  // namespace sim::particles
