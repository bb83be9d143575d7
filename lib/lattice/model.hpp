#pragma once

#include "device/field.hpp"
#include "formula/emitter.hpp"
#include "lattice/kernels/geometry.hpp"
#include "lattice/physics.hpp"

namespace sim::lattice {

// How the lattice is computed, which holds for the whole run.
struct Method {
  Grid grid;
  Units units;
  int directions;
  Layout layout;
  Collision automatic_collision = Collision::regularized;
  bool stores_moments = true;
  bool is_double = false;

  [[nodiscard]] std::size_t real_bytes() const { return is_double ? sizeof(double) : sizeof(float); }
  [[nodiscard]] FieldShape state_shape() const;
  [[nodiscard]] Collision collision_of(const Fluid& fluid) const {
    return fluid.collision == Collision::automatic ? automatic_collision : fluid.collision;
  }
};

// One stage's physics as kernels take it: in lattice units, with only the dynamics that it uses.
class Model {
 public:
  Model(const Method& method, Physics physics) : method_(method), physics_(std::move(physics)) {}

  [[nodiscard]] const Method& method() const { return method_; }
  [[nodiscard]] const Physics& physics() const { return physics_; }
  [[nodiscard]] Array<UInt8, outside_mask + 1> dynamics_of_masks() const;
  // A bit for each.
  [[nodiscard]] int moving_faces() const;

  // The type that lattice/kernels/dynamics.hpp calls `Model`.
  [[nodiscard]] std::string declare(const std::string& name, formula::Emitter& emitter) const;
  // The type that `Initialise` calls `Start`. Its numbers follow the model's in one table.
  [[nodiscard]] std::string declare_start(const std::string& name, formula::Emitter& emitter) const;

 private:
  [[nodiscard]] std::vector<Expression> fluid_values(const Fluid& fluid) const;

  const Method& method_;
  Physics physics_;
};

}  // namespace sim::lattice
