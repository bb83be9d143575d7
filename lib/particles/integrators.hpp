#pragma once

#include "particles/kernels/baths.hpp"
#include "particles/properties.hpp"

namespace sim::particles {

// How each type moves in one stage.
struct Integrators {
  struct BathFormula {
    BathKind kind;
    Expression temperature;
    double tau;
    std::vector<bool> users;  // by type
  };

  struct OfType {
    Mobility mobility = Mobility::fixed;
    std::optional<Expression> temperature;  // that it is held at
  };

  // Without it, Brownian particles would gather where their friction is high, against Boltzmann's law.
  struct ThermalForce {
    std::vector<bool> users;
    std::array<Expression, 3> force;
  };

  // What `Mover` reads: the mobility, 1/mass, the friction, the temperature, the longest move and the bath.
  std::vector<Expression> mover;
  std::vector<OfType> types;
  std::vector<BathFormula> baths;
  std::vector<ThermalForce> thermal_forces;
  std::optional<Expression> pressure;
  double tau_pressure = 0;
  bool has_friction = false;
  bool has_noise = false;
  bool caps_moves = false;
  bool minimises = false;

  // `usual_cap` is FIRE's longest move, unless it is given one.
  Integrators(const scenario::Stage& stage, std::size_t stage_number, const Configuration& configuration,
              const Properties& properties, double usual_cap);

  [[nodiscard]] bool has(Mobility mobility) const { return std::ranges::contains(types, mobility, &OfType::mobility); }
};

}  // namespace sim::particles
