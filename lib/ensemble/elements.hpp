#pragma once

#include <optional>

#include "ensemble/kernels/vec.hpp"

namespace sim::ensemble {

// An orbit of any shape.
struct Conic {
  double mu;
  double pericentre;
  double e;
  double inc;
  double node;
  double arg_peri;

  // Times are since the pericentre.
  [[nodiscard]] Motion<double> motion_at(double time) const;
  [[nodiscard]] double time_at_mean_anomaly(double anomaly) const;
  // When the body is in front of the star, seen from +z. Nothing if an open orbit never gets there.
  [[nodiscard]] std::optional<double> time_of_conjunction() const;

 private:
  // mu/a
  [[nodiscard]] double binding() const { return mu * (1 - e) / pericentre; }
  [[nodiscard]] double mean_motion() const;
};

}  // namespace sim::ensemble
