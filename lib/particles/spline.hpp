#pragma once

#include <filesystem>

#include "particles/properties.hpp"

namespace sim::particles {

// A cubic spline through a table of energies. The force is its slope, so energy is conserved however coarse the table.
class Spline {
 public:
  Spline(const std::filesystem::path& file, int part);

  [[nodiscard]] double last() const { return places_.back(); }
  // NaN, with a slope of NaN, outside the table.
  [[nodiscard]] Expression energy(const Expression& coordinate) const;

 private:
  void solve_slopes(bool is_periodic);
  // The value and the slope.
  [[nodiscard]] std::array<double, 2> at(double place) const;

  std::vector<double> places_;
  std::vector<double> energies_;
  std::vector<double> slopes_;
};

}  // namespace sim::particles
