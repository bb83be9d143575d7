#include "lattice/model.hpp"

#include <fmt/core.h>

#include "formula/rewrite.hpp"

#include "lattice/kernels/fluids.hpp"
#include "lattice/kernels/solids.hpp"

namespace sim::lattice {
namespace {

using Kind = Boundary::Kind;

// Converts by a product, since a kernel would have to divide for each cell.
std::vector<Expression> in_units_of(double unit, const VectorFormula& vector) {
  return {vector[0] * (1 / unit), vector[1] * (1 / unit), vector[2] * (1 / unit)};
}

template <class Value>
std::string constant(const char* name, Value value) {
  return fmt::format("  static constexpr {} {} = {};\n", std::is_same_v<Value, bool> ? "bool" : "int", name, value);
}

bool is_sheared(const Fluid& fluid) { return uses_slot(fluid.viscosity, slot::shear_rate); }
bool reads_velocity(const Fluid& fluid) {
  const auto& [x, y, z] = fluid.acceleration;
  return formula::reads(fluid.viscosity + fluid.smagorinsky + fluid.drag + x + y + z, "element.velocity");
}
bool has_eddies(const Fluid& fluid) { return !fluid.smagorinsky.is_zero(); }
bool is_porous(const Fluid& fluid) { return !fluid.drag.is_zero(); }

// A carrier stops at a boundary that holds back both the flow and a scalar.
double carrier_value(const Boundary& boundary, bool may_blow) {
  if (boundary.kind == Kind::outlet) return letting_out;
  return may_blow || std::ranges::all_of(boundary.values, &std::optional<Expression>::has_value) ? 0 : insulating;
}

int scalar_channels(const Method& method) {
  return (static_cast<int>(method.scalar_offsets.size()) + (method.has_carrier ? 1 : 0)) *
         (2 * method.grid.dimensions() + 1);
}

}  // namespace

int Method::channels() const { return (flows ? directions : grid.dimensions()) + scalar_channels(*this); }

FieldShape Method::state_shape() const {
  const int moments = grid.dimensions() == 3 ? Moments<3, float>::count : Moments<2, float>::count;
  FieldShape shape = grid.shape(real_bytes(), grid.margin(grid.halo_layers));
  shape.components = flows && stores_moments ? moments + scalar_channels(*this) : channels();
  shape.layout = layout;
  return shape;
}

Surface surface_of(const Boundary& face) {
  constexpr std::array by_kind{Surface::staircase, Surface::inlet, Surface::outlet, Surface::slip};
  return by_kind.at(static_cast<std::size_t>(face.kind));
}

Surface surface_of(const Mask& mask) {
  if (mask.fluid) return Surface::fluid;
  return mask.boundary.kind == Kind::wall && !mask.is_staircase ? Surface::smooth : surface_of(mask.boundary);
}

Array<UInt8, outside_mask + 1> Model::dynamics_of_masks() const {
  const std::size_t resting = physics_.fluids.size() + word::resting_solid;
  std::size_t next_active = physics_.fluids.size() + word::first_active_mask;
  Array<UInt8, outside_mask + 1> dynamics{};
  dynamics[outside_mask] = resting;
  for (int i = 0; i < std::ssize(physics_.masks); ++i) {
    const Mask& mask = physics_.masks[i];
    dynamics[i + 1] = mask.fluid.value_or(mask.boundary.is_active() ? next_active++ : resting);
  }
  return dynamics;
}

int Model::active_faces() const {
  int faces = 0;
  for (int face = 0; face < 6; ++face) faces |= physics_.faces.at(face).is_active() ? 1 << face : 0;
  return faces & ~mirror_faces();
}

int Model::mirror_faces() const { return faces_of(Kind::outlet) | faces_of(Kind::slip); }

int Model::faces_of(Kind kind) const {
  int faces = 0;
  for (int face = 0; face < 6; ++face) faces |= physics_.faces.at(face).kind == kind ? 1 << face : 0;
  return faces;
}

bool Model::has_masks(Surface surface) const {
  return std::ranges::any_of(physics_.masks, [&](const Mask& mask) { return surface_of(mask) == surface; });
}

bool Model::has_solid_masks() const {
  return std::ranges::any_of(physics_.masks, [](const Mask& mask) { return !mask.fluid; });
}

bool Model::has_obstacles() const { return has_solid_masks() || std::ranges::any_of(physics_.fluids, is_porous); }

bool Model::has_sources() const {
  return !std::ranges::all_of(physics_.scalars, &Expression::is_zero, &ScalarField::source);
}

// Between flat walls at rest, the scalars' own links see the flow as free of sources to second order.
bool Model::needs_carrier() const {
  const bool are_faces_still = std::ranges::all_of(physics_.faces, is_zero, &Boundary::velocity);
  return physics_.flows && !physics_.scalars.empty() && (has_solid_masks() || !are_faces_still);
}

bool Model::has_links() const {
  return has_masks(Surface::smooth) || has_masks(Surface::slip) || has_masks(Surface::outlet);
}

bool Model::depends_on_shear() const { return std::ranges::any_of(physics_.fluids, is_sheared); }

int Model::extra_registers() const {
  const bool has_more =
      has_links() || mirror_faces() != 0 || depends_on_shear() || physics_.surface_tension || physics_.temperature > 0;
  return has_more ? 24 : 0;
}

template <class Test>
int Model::fluids_where(Test test) const {
  int bits = 0;
  for (int i = 0; i < std::ssize(physics_.fluids); ++i) bits |= test(physics_.fluids[i]) ? 1 << i : 0;
  return bits;
}

std::vector<Expression> Model::fluid_values(const Fluid& fluid) const {
  const Units& units = method_.units;
  Expression tau = units.tau(fluid.viscosity);
  if (is_sheared(fluid)) tau = Expression::call("min", {tau, longest_tau});
  Expression odd_tau = tau;
  const Collision collision = method_.collision_of(fluid);
  if (collision == Collision::trt || collision == Collision::mrt) odd_tau = 0.5 + magic_product / (tau - 0.5);
  if (collision == Collision::mrt) odd_tau = Expression::call("min", {odd_tau, longest_odd_tau});

  std::vector<Expression> values = in_units_of(units.acceleration(), fluid.acceleration);
  values.insert(values.begin(), {1 / tau, 1 / odd_tau});
  values.insert(values.end(), {fluid.drag * units.time, 18 * fluid.smagorinsky * fluid.smagorinsky});
  return values;
}

std::string Model::declare_fluids(formula::Emitter& emitter) const {
  const auto with = [this](Collision collision) {
    return fluids_where([&](const Fluid& fluid) { return method_.collision_of(fluid) == collision; });
  };
  std::string code =
      constant("flows", method_.flows) + constant("stores_moments", method_.stores_moments) +
      constant("incompressible", method_.is_incompressible) +
      constant("forced",
               fluids_where([](const Fluid& fluid) { return !is_zero(fluid.acceleration) || is_porous(fluid); }) != 0) +
      constant("is_porous", fluids_where(is_porous) != 0) + constant("has_eddies", fluids_where(has_eddies) != 0) +
      constant("depends_on_shear", depends_on_shear()) +
      constant("depends_on_velocity", fluids_where(reads_velocity) != 0) + constant("fluids", physics_.fluids.size()) +
      constant("regularized_fluids", with(Collision::regularized)) +
      constant("cumulant_fluids", with(Collision::cumulant)) + constant("bgk_fluids", with(Collision::bgk)) +
      constant("trt_fluids", with(Collision::trt)) + constant("mrt_fluids", with(Collision::mrt));
  for (int i = 0; i < std::ssize(physics_.fluids); ++i)
    code += emitter.function(formula::Emitter::Arithmetic::lane, "fluid", fluid_values(physics_.fluids[i]), i);
  return code;
}

std::string Model::declare_noise(formula::Emitter& emitter) const {
  if (physics_.temperature == 0) return "";
  const auto part = [](double whole, int which) {
    return static_cast<double>(static_cast<Int64>(whole) >> which * key_part_bits & ((1 << key_part_bits) - 1));
  };
  const auto of_step = [part](int which) {
    return Expression::uniform([=](const formula::Context& context) { return part(context.step, which); });
  };
  const double speed = physics_.scales.thermal_speed / method_.units.velocity();
  return constant("is_thermal", true) + emitter.function("noise", {3 * speed * speed, of_step(0), of_step(1),
                                                                   part(physics_.seed, 0), part(physics_.seed, 1)});
}

std::string Model::declare_solids(formula::Emitter& emitter) const {
  std::string functions;
  bool walls_vary = false;
  const auto add = [&](const std::string& owner, int number, const Boundary& boundary, const Expression& surge,
                       bool may_blow) {
    std::vector<Expression> drive = in_units_of(method_.units.velocity(), boundary.velocity);
    drive.push_back(boundary.kind == Kind::outlet ? boundary.pressure * (1 / method_.units.pressure()) + surge : 0);
    const bool pushes = owner == "mask" || (active_faces() >> number & 1) != 0;
    walls_vary |= pushes && std::ranges::any_of(drive, [](const Expression& part) { return part->varies_by_element; });
    functions += emitter.function(owner + "_drive", drive, number);

    std::vector<Expression> values;
    for (const std::optional<Expression>& value : boundary.values) {
      values.push_back(value                           ? *value - method_.scalar_offsets[values.size()]
                       : boundary.kind == Kind::outlet ? letting_out
                                                       : insulating);
    }
    if (method_.has_carrier) values.emplace_back(carrier_value(boundary, may_blow));
    if (!values.empty()) functions += emitter.function(owner + "_values", values, number);
  };
  for (int face = 0; face < 6; ++face) {
    const Boundary& boundary = physics_.faces.at(face);
    if (((active_faces() | mirror_faces()) >> face & 1) != 0)
      add("face", face, boundary, method_.outlet_surge, !boundary.velocity.at(face / 2).is_zero());
  }
  const Cell& size = method_.grid.size;
  if (mirror_faces() != 0)
    functions += emitter.function("box_size", std::vector<Expression>(size.items, size.items + 3));
  int active_masks = 0;
  for (const Mask& mask : physics_.masks) {
    if (mask.boundary.is_active())
      add("mask", active_masks++, mask.boundary, 0, !is_zero(mask.boundary.velocity) && !mask.slides);
  }
  return constant("active_faces", active_faces()) + constant("mirror_faces", mirror_faces()) +
         constant("outlet_faces", faces_of(Kind::outlet)) + constant("active_masks", active_masks) +
         constant("walls_vary", walls_vary) + constant("has_solid_masks", has_solid_masks()) +
         constant("has_curved_walls", has_masks(Surface::smooth)) +
         constant("has_slip_masks", has_masks(Surface::slip)) + constant("resists_backflow", method_.resists_backflow) +
         constant("has_outlet_masks", has_masks(Surface::outlet)) + functions;
}

std::string Model::declare_scalars(formula::Emitter& emitter) const {
  if (physics_.scalars.empty()) return "";
  const Units& units = method_.units;
  std::vector<Expression> rates;
  std::vector<Expression> sources;
  for (const ScalarField& scalar : physics_.scalars) {
    const bool is_phase = physics_.surface_tension && &scalar == &physics_.scalars.back();
    const Expression excess_tau = is_phase ? 0.5 : scalar.diffusivity * (4 / units.viscosity());
    // Equal rates are stable at any Peclet number. Above tau 1, a product of 1/4 keeps errors from growing with tau.
    rates.insert(rates.end(),
                 {1 / (0.5 + excess_tau), 1 / (0.5 + Expression::call("min", {excess_tau, 0.25 / excess_tau}))});
    rates.emplace_back(scalar.range > 0 ? 1 / scalar.range : 0);
    sources.push_back(scalar.source * units.time);
  }
  std::string code = constant("scalars", physics_.scalars.size()) + constant("has_carrier", method_.has_carrier);
  code += emitter.function("scalar_offsets", {method_.scalar_offsets.begin(), method_.scalar_offsets.end()});
  code += emitter.function(formula::Emitter::Arithmetic::lane, "scalar_rates", rates);
  code += emitter.function(formula::Emitter::Arithmetic::lane, "scalar_sources", sources);
  if (!physics_.surface_tension) return code;
  return code + constant("phase", physics_.scalars.size() - 1) +
         emitter.function("surface_tension", {*physics_.surface_tension * (1 / (3 * units.pressure() * units.length))});
}

std::string Model::declare(const std::string& name, formula::Emitter& emitter) const {
  std::string members = declare_fluids(emitter);
  members += declare_noise(emitter);
  members += declare_solids(emitter);
  members += declare_scalars(emitter);
  return fmt::format(
      "struct {} : lattice::PlainModel {{\n  using Real = {};\n  using Stencil = lattice::Stencil<{}, {}>;\n"
      "  static constexpr Layout layout = Layout::{};\n{}{}}};\n",
      name, method_.is_double ? "double" : "float", method_.grid.dimensions(), method_.directions,
      method_.layout == Layout::fzyx ? "fzyx" : "zyxf", constant("number_count", emitter.count()), members);
}

}  // namespace sim::lattice
