#pragma once

#include "lattice/sampling.hpp"

namespace sim::lattice {

// Reads `scalars` and `two_phase`, whose phase is one more scalar.
class TransportReader {
 public:
  TransportReader(const scenario::Stage& stage, const Grid& grid, double dt);

  // The faces and masks must have been read. From then on, `everywhere` also samples the scalars' values.
  void read(Physics& physics, const formula::Scope& at_start, const formula::Scope& on_wall, Sampler& everywhere);
  void define_scalars(formula::Scope& scope) const;

 private:
  [[nodiscard]] std::string name_of(std::size_t scalar) const;
  // Returns the range of the values.
  Range read_values(Physics& physics, std::size_t scalar, const formula::Scope& on_wall,
                    const Sampler& everywhere) const;

  const scenario::Stage& stage_;
  const Grid& grid_;
  double dt_;
  std::vector<scenario::Setting> settings_;
  bool has_phase_;
};

}  // namespace sim::lattice
