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
  bool is_sparse = false;
  Collision automatic_collision = Collision::regularized;
  bool flows = true;
  bool stores_moments = true;
  bool is_incompressible = false;
  bool resists_backflow = false;
  bool has_carrier = false;
  bool is_double = false;
  bool has_guest = false;  // particles, whose work comes between single steps of the whole box
  std::vector<double> scalar_offsets;
  // Beyond those of a plain fluid between plain walls, as an estimate for a GPU.
  int extra_registers = 0;
  // What the Absorber adds to the excess density of each outlet face.
  Expression outlet_surge;

  [[nodiscard]] std::size_t real_bytes() const { return is_double ? sizeof(double) : sizeof(float); }
  // How many numbers stream out of a cell.
  [[nodiscard]] int channels() const;
  [[nodiscard]] FieldShape state_shape() const;
  [[nodiscard]] Collision collision_of(const Fluid& fluid) const {
    return fluid.collision == Collision::automatic ? automatic_collision : fluid.collision;
  }
};

Surface surface_of(const Mask& mask);
Surface surface_of(const Boundary& face);

// One stage's physics as kernels take it: in lattice units, with only the dynamics that it uses.
class Model {
 public:
  Model(const Method& method, Physics physics) : method_(method), physics_(std::move(physics)) {}

  [[nodiscard]] const Method& method() const { return method_; }
  [[nodiscard]] const Physics& physics() const { return physics_; }
  [[nodiscard]] Array<UInt8, outside_mask + 1> dynamics_of_masks() const;
  // A bit for each.
  [[nodiscard]] int active_faces() const;
  [[nodiscard]] int mirror_faces() const;
  [[nodiscard]] bool has_masks(Surface surface) const;
  [[nodiscard]] bool has_solid_masks() const;
  // Masks that are solid or porous.
  [[nodiscard]] bool has_obstacles() const;
  [[nodiscard]] bool has_sources() const;
  [[nodiscard]] bool needs_carrier() const;
  [[nodiscard]] bool has_links() const;
  [[nodiscard]] bool depends_on_shear() const;
  [[nodiscard]] int extra_registers() const;

  // The type that lattice/kernels/model.hpp describes.
  [[nodiscard]] std::string declare(const std::string& name, formula::Emitter& emitter) const;

 private:
  [[nodiscard]] int faces_of(Boundary::Kind kind) const;
  template <class Test>
  [[nodiscard]] int fluids_where(Test test) const;
  [[nodiscard]] std::vector<Expression> fluid_values(const Fluid& fluid) const;
  [[nodiscard]] std::string declare_fluids(formula::Emitter& emitter) const;
  [[nodiscard]] std::string declare_noise(formula::Emitter& emitter) const;
  [[nodiscard]] std::string declare_solids(formula::Emitter& emitter) const;
  [[nodiscard]] std::string declare_scalars(formula::Emitter& emitter) const;

  const Method& method_;
  Physics physics_;
};

}  // namespace sim::lattice
