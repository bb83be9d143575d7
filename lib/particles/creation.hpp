#pragma once

#include "particles/properties.hpp"
#include "particles/surfaces.hpp"

namespace sim::particles {

// Throws if there is no room for this many particles on this rank.
using Reserve = std::function<void(double particles)>;

// All but the thermal velocities, which need the masses.
struct Creation {
  struct Heating {
    int first;  // row
    int end;
    double temperature;
  };

  Configuration configuration;
  std::vector<Heating> heatings;
  std::vector<Surface> surfaces;
};

Creation create(const scenario::Stages& stages, const Reserve& reserve);

// `freedoms` is how many degrees of freedom each particle counts for.
void add_heat(Creation& creation, const Properties& properties, const std::vector<bool>& is_fixed, double freedoms,
              double seed);

}  // namespace sim::particles
