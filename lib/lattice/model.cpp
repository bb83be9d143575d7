#include "lattice/model.hpp"

#include <fmt/core.h>

#include "lattice/kernels/moments.hpp"

namespace sim::lattice {
namespace {

// Converts by a product, since a kernel would have to divide for each cell.
std::vector<Expression> in_units_of(double unit, const VectorFormula& vector) {
  return {vector[0] * (1 / unit), vector[1] * (1 / unit), vector[2] * (1 / unit)};
}

bool varies_in_space(const VectorFormula& vector) {
  return std::ranges::any_of(vector, [](const Expression& component) { return component->varies_by_element; });
}

}  // namespace

FieldShape Method::state_shape() const {
  const int moments = grid.dimensions() == 3 ? Moments<3, float>::count : Moments<2, float>::count;
  return {.size = grid.size,
          .components = stores_moments ? moments : directions,
          .element_bytes = real_bytes(),
          .layout = layout};
}

Array<UInt8, outside_mask + 1> Model::dynamics_of_masks() const {
  const std::size_t resting = physics_.fluids.size() + word::resting_solid;
  std::size_t next_moving = physics_.fluids.size() + word::first_moving_mask;
  Array<UInt8, outside_mask + 1> dynamics{};
  dynamics[outside_mask] = resting;
  for (int i = 0; i < std::ssize(physics_.masks); ++i) {
    const Mask& mask = physics_.masks[i];
    dynamics[i + 1] = mask.fluid.value_or(is_zero(mask.velocity) ? resting : next_moving++);
  }
  return dynamics;
}

int Model::moving_faces() const {
  int faces = 0;
  for (int face = 0; face < 6; ++face) faces |= is_zero(physics_.face_velocities.at(face)) ? 0 : 1 << face;
  return faces;
}

std::vector<Expression> Model::fluid_values(const Fluid& fluid) const {
  // With this product of the two relaxation times, less 1/2 each, TRT's walls sit half-way at any viscosity.
  constexpr double magic = 3.0 / 16;
  const Expression tau = method_.units.tau(fluid.viscosity);
  const Expression odd_tau = method_.collision_of(fluid) == Collision::trt ? 0.5 + magic / (tau - 0.5) : tau;
  std::vector<Expression> values = in_units_of(method_.units.acceleration(), fluid.acceleration);
  values.insert(values.begin(), {1 / tau, 1 / odd_tau});
  return values;
}

std::string Model::declare(const std::string& name, formula::Emitter& emitter) const {
  std::string functions;
  UInt64 regularized = 0;
  bool forced = false;
  for (int i = 0; i < std::ssize(physics_.fluids); ++i) {
    const Fluid& fluid = physics_.fluids[i];
    functions += emitter.function("fluid", fluid_values(fluid), i);
    regularized |= method_.collision_of(fluid) == Collision::regularized ? UInt64{1} << i : 0;
    forced |= !is_zero(fluid.acceleration);
  }

  bool walls_vary = false;
  const auto add_wall = [&](const char* function, const VectorFormula& velocity, int number) {
    functions += emitter.function(function, in_units_of(method_.units.velocity(), velocity), number);
    walls_vary |= varies_in_space(velocity);
  };
  for (int face = 0; face < 6; ++face) {
    if (!is_zero(physics_.face_velocities.at(face))) add_wall("face_velocity", physics_.face_velocities.at(face), face);
  }
  int moving_masks = 0;
  for (const Mask& mask : physics_.masks) {
    if (!is_zero(mask.velocity)) add_wall("mask_velocity", mask.velocity, moving_masks++);
  }

  return fmt::format(
      "struct {} {{\n  using Real = {};\n  using Stencil = lattice::Stencil<{}, {}>;\n"
      "  static constexpr Layout layout = Layout::{};\n"
      "  static constexpr bool stores_moments = {}, forced = {}, walls_vary = {};\n"
      "  static constexpr int fluids = {}, moving_faces = {}, moving_masks = {}, number_count = {};\n"
      "  static constexpr UInt64 regularized_fluids = {};\n{}}};\n",
      name, method_.is_double ? "double" : "float", method_.grid.dimensions(), method_.directions,
      method_.layout == Layout::fzyx ? "fzyx" : "zyxf", method_.stores_moments, forced, walls_vary,
      physics_.fluids.size(), moving_faces(), moving_masks, emitter.count(), regularized, functions);
}

std::string Model::declare_start(const std::string& name, formula::Emitter& emitter) const {
  std::vector<Expression> values = in_units_of(method_.units.velocity(), physics_.initial_velocity);
  values.push_back(physics_.initial_pressure / method_.units.pressure());
  const std::string function = emitter.function("flow", values);
  return fmt::format("struct {} {{\n  static constexpr int number_count = {};\n{}}};\n", name, emitter.count(),
                     function);
}

}  // namespace sim::lattice
