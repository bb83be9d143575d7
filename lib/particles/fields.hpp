#pragma once

#include "particles/kernels/motion.hpp"
#include "particles/properties.hpp"

namespace sim::particles {

constexpr std::array<const char*, 6> face_names{"x-", "x+", "y-", "y+", "z-", "z+"};

// What acts on each particle from outside in one stage: the faces of the box, and `forces`.
struct Fields {
  using Vector = std::array<Expression, 3>;

  std::array<Face, 6> faces{};
  std::array<Vector, 6> wall_velocities;
  std::optional<Vector> force;                 // with that of the faces' potentials
  std::vector<Expression> outside_components;  // of each entry under `forces`
  Expression wall_energy;

  Fields(const scenario::Stage& stage, std::size_t stage_number, const Configuration& configuration,
         const Properties& properties);

  [[nodiscard]] bool reads_user_fields() const;
  void add_force(const Vector& added, const Expression& where);
};

// Whether a particle is of one of these types.
Expression is_of(const std::vector<bool>& types);

}  // namespace sim::particles
