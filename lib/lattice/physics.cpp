#include "lattice/physics.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/text.hpp"
#include "lattice/kernels/geometry.hpp"
#include "lattice/options.hpp"
#include "lattice/region.hpp"
#include "lattice/sampling.hpp"
#include "lattice/transport.hpp"

namespace sim::lattice {
namespace {

using scenario::Setting;
using Kind = Boundary::Kind;

// By the form of its velocity, whether a mask turns rigidly, and so is taken to slide whatever its shape.
bool spins(const VectorFormula& velocity) {
  const auto is_stretched = [&](int axis) { return uses_slot(velocity.at(axis), axis); };
  return std::ranges::count_if(velocity, [](const Expression& part) { return part->varies_by_element; }) > 1 &&
         std::ranges::none_of(std::array{0, 1, 2}, is_stretched);
}

class Reader {
 public:
  Reader(const scenario::Stage& stage, const Grid& grid, double dt, Int64 steps)
      : lattice_(stage["lattice"]),
        constants_(stage.constants()),
        grid_(grid),
        dt_(dt),
        everywhere_(grid, steps),
        at_start_(&constants_),
        in_fluid_(stage.timed_scope(dt)),
        // A wall acts on populations while they are between one step and the next.
        on_wall_(stage.timed_scope(dt, 0.5)),
        transport_(stage, grid, dt) {
    grid.define_position(at_start_, true);
    grid.define_position(in_fluid_, false);
    grid.define_position(on_wall_, false);
    define_flow(in_fluid_, lattice_, grid, dt);
    in_fluid_.explain("shear_rate", "can be used only in a viscosity, and in a scalar's source or diffusivity");
  }

  Physics read() && {
    physics_.density = lattice_["density"].positive(constants_);
    physics_.flows = lattice_["flow"].flag();
    for (int face = 0; face < 6; ++face) read_face(face);
    for (const Setting& mask : lattice_["masks"].items()) add_mask(mask);
    read_initial();
    read_temperature();
    vary_flow();
    transport_.read(physics_, at_start_, on_wall_, everywhere_);
    transport_.define_scalars(in_fluid_);

    add_fluid(lattice_, everywhere_);
    const std::vector<Setting> masks = lattice_["masks"].items();
    for (std::size_t i = 0; i < masks.size(); ++i) {
      if (physics_.masks[i].fluid) add_fluid(masks[i], everywhere_.within(physics_.masks[i].where));
    }
    reject_too_many_kinds();
    estimate_friction();
    return std::move(physics_);
  }

 private:
  VectorFormula read_velocity(const Setting& velocity, const formula::Scope& scope, const Sampler& sampler) {
    VectorFormula vector = scenario::read_vector(velocity, grid_.dimensions(), scope);
    physics_.scales.speed = std::max(physics_.scales.speed, sampler.longest(vector, velocity));
    return vector;
  }

  void read_temperature() {
    if (!physics_.flows) lattice_.reject({"temperature"}, "does not apply with 'flow: false'");
    physics_.temperature = lattice_["temperature"].number(constants_);
    if (physics_.temperature < 0) lattice_["temperature"].fail("cannot be negative");
    physics_.seed = static_cast<UInt32>(constants_.draws().value_or(formula::DrawKey{}).seed);
    const double cell_mass = Units{grid_.spacing, dt_, physics_.density}.mass(grid_.dimensions());
    physics_.scales.thermal_speed = std::sqrt(physics_.temperature / cell_mass);
  }

  // Over the rates that a channel flow as wide as the box has away from its middle, in lattice units.
  void vary_flow() {
    const Setting max_speed = lattice_["max_speed"];
    const double speed = max_speed.is_given() ? max_speed.positive(constants_) : physics_.scales.speed;
    double width = *std::ranges::max_element(grid_.box.size);
    for (int axis = 0; axis < grid_.dimensions(); ++axis) {
      if (!grid_.box.periodic.at(axis)) width = std::min(width, grid_.box.size.at(axis));
    }
    const double rate = speed > 0 ? speed / width * dt_ : 1e-4;
    everywhere_.vary(slot::shear_rate, {rate, 8 * rate});
    const double fastest = speed * dt_ / grid_.spacing;
    for (int axis = 0; axis < grid_.dimensions(); ++axis)
      everywhere_.vary(slot::first_velocity + axis, {-fastest, fastest});
  }

  void add_fluid(const Setting& owner, const Sampler& sampler) {
    if (!physics_.flows) {
      owner.reject({"acceleration", "smagorinsky"}, "does not apply with 'flow: false'");
      physics_.fluids.push_back({.viscosity = 1, .collision = Collision::regularized});
      return;
    }
    const auto own = [&](const char* key) { return owner[key].is_given() ? owner[key] : lattice_[key]; };
    formula::Scope sheared(&in_fluid_);
    define_shear_rate(sheared, dt_);
    const auto collision = std::ranges::find(collision_names, own("collision").text()) - collision_names.begin();
    Fluid fluid{own("viscosity").expression(sheared),
                scenario::read_vector(own("acceleration"), grid_.dimensions(), in_fluid_),
                static_cast<Collision>(collision), own("smagorinsky").expression(in_fluid_)};
    if (sampler.range(fluid.smagorinsky, own("smagorinsky")).least < 0) own("smagorinsky").fail("cannot be negative");

    Scales scales;
    scales.viscosity = sampler.positive_range(fluid.viscosity, own("viscosity"));
    for (int axis = 0; axis < 3; ++axis)
      scales.acceleration.at(axis) = sampler.range(fluid.acceleration.at(axis), own("acceleration")).magnitude();
    scales.feedback_rate =
        sampler.feedback(fluid.acceleration, slot::first_velocity, own("acceleration")) * dt_ / grid_.spacing;
    physics_.scales.include(scales);

    if (!physics_.fluids.empty() && owner["type"].is("porous")) {
      if (uses_slot(fluid.viscosity, slot::shear_rate))
        owner.fail("is porous, so its viscosity cannot depend on shear_rate; give it a 'viscosity' of its own");
      const Expression permeability = owner["permeability"].expression(in_fluid_);
      std::ignore = sampler.positive_range(permeability, owner["permeability"]);
      fluid.drag = fluid.viscosity / permeability;
      // Sampling cannot see into a file, so its mask may fill the box.
      const double share = sampler.reads_file() ? 1 : sampler.share();
      mean_drag_ += share * sampler.range(fluid.drag, owner["permeability"]).magnitude();
    }
    physics_.fluids.push_back(fluid);
  }

  Boundary read_boundary(const Setting& settings, const Sampler& sampler) {
    const std::string type = settings["type"].text();
    const bool holds_pressure = type == "outlet" || (type == "inlet" && settings["pressure"].is_given());
    Boundary boundary{holds_pressure    ? Kind::outlet
                      : type == "inlet" ? Kind::inlet
                      : type == "slip"  ? Kind::slip
                                        : Kind::wall};
    if (holds_pressure || type == "slip")
      settings.reject({"velocity"},
                      type == "inlet" ? "does not apply beside 'pressure'" : "does not apply to the type " + type);
    if (!holds_pressure) settings.reject({"pressure"}, "does not apply to the type " + type);
    if (boundary.kind == Kind::inlet && !settings["velocity"].is_given())
      settings["velocity"].fail("is missing. An inlet needs a velocity, or else a pressure.");
    boundary.velocity = read_velocity(settings["velocity"], on_wall_, sampler);
    boundary.pressure = settings["pressure"].expression(on_wall_);
    if (holds_pressure) outlet_pressure_.include(sampler.range(boundary.pressure, settings["pressure"]));
    return boundary;
  }

  void read_face(int number) {
    const Setting face = lattice_["faces"][face_names.at(number)];
    const int axis = number / 2;
    if (!face.is_given()) return;
    if (axis >= grid_.dimensions()) face.fail("names a z face, but the box is 2-D");
    if (grid_.box.periodic.at(axis)) {
      face.fail(
          "is a face of a periodic axis. List only the other axes in box.periodic; if that is left out, all are "
          "periodic.");
    }
    physics_.faces.at(number) = read_boundary(face, everywhere_.on_face(number));
  }

  void add_mask(const Setting& settings) {
    if (settings.name() == "cells") settings.fail("has the name of the set of all fluid cells; choose another");
    if (physics_.masks.size() + 1 == outside_mask)
      settings.fail(fmt::format("is one mask too many; the most is {}", outside_mask - 1));
    const auto files = std::ranges::count_if(physics_.masks, [](const Mask& mask) { return mask.file.has_value(); });
    Mask mask = read_region(settings, grid_, at_start_, static_cast<int>(files));
    const std::string to_type = "does not apply to a mask of type " + settings["type"].text();
    if (!settings["type"].is("porous")) settings.reject({"permeability"}, to_type);
    if (!settings["type"].is("wall")) settings.reject({"staircase"}, to_type);
    if (settings["type"].is("fluid") || settings["type"].is("porous")) {
      settings.reject({"velocity", "pressure"}, to_type);
      mask.fluid = ++fluid_masks_;
    } else {
      settings.reject({"viscosity", "collision", "acceleration", "smagorinsky"}, to_type);
      const Sampler inside = everywhere_.within(mask.where);
      mask.boundary = read_boundary(settings, inside);
      mask.slides =
          !is_zero(mask.boundary.velocity) && (spins(mask.boundary.velocity) || inside.slides(mask.boundary.velocity));
    }
    physics_.masks.push_back(std::move(mask));
  }

  void reject_too_many_kinds() const {
    constexpr int most_active = word::dynamics_mask - word::first_active_mask;
    int active = 0;
    for (const Mask& mask : physics_.masks) {
      if ((mask.fluid || mask.boundary.is_active()) && ++active > most_active)
        throw InputError(
            mask.position,
            fmt::format("this is one mask too many that is more than a wall at rest; the most is {}", most_active));
    }
  }

  void read_initial() {
    Expression is_fluid(1, formula::Type::condition);
    for (const Mask& mask : physics_.masks) {
      if (mask.file && !mask.fluid) continue;
      const Expression where = mask.file ? Expression(1, formula::Type::condition) : mask.where;
      is_fluid = mask.fluid ? Expression::call("or", {is_fluid, where})
                            : Expression::call("and", {is_fluid, Expression::call("not", {where})});
    }
    const Sampler in_fluid = everywhere_.within(is_fluid);
    const Setting initial = lattice_["initial"];
    if (initial["from"].is_given()) initial.reject({"velocity", "pressure"}, "does not apply beside 'from'");
    at_start_.define("t", "the time", 0);
    physics_.initial_velocity = read_velocity(initial["velocity"], at_start_, in_fluid);
    physics_.initial_pressure = initial["pressure"].expression(at_start_);
    Range pressure = in_fluid.range(physics_.initial_pressure, initial["pressure"]);
    pressure.include(outlet_pressure_);
    physics_.scales.pressure = std::max(pressure.width(), pressure.magnitude());
    physics_.scales.outlet_pressure = outlet_pressure_.width();
  }

  // As for a channel between the walls of the box, with the porous masks spread over it.
  void estimate_friction() {
    if (mean_drag_ > 0) physics_.scales.porous_head = physics_.scales.head(grid_, true);
    for (int face = 0; face < 6 && physics_.flows; ++face) {
      if (physics_.faces.at(face).kind != Kind::inlet) continue;
      physics_.scales.flushing_rate = physics_.scales.speed / *std::ranges::max_element(grid_.box.size);
      double drag = mean_drag_;
      for (int axis = 0; axis < grid_.dimensions(); ++axis) {
        const bool has_wall =
            physics_.faces.at(2 * axis).kind == Kind::wall || physics_.faces.at(2 * axis + 1).kind == Kind::wall;
        if (axis != face / 2 && !grid_.box.periodic.at(axis) && has_wall)
          drag += 8 * physics_.scales.viscosity.most / std::pow(grid_.box.size.at(axis), 2);
      }
      physics_.scales.friction =
          std::max(physics_.scales.friction, drag * physics_.scales.speed * grid_.box.size.at(face / 2));
    }
  }

  Setting lattice_;
  const formula::Scope& constants_;
  const Grid& grid_;
  double dt_;
  Sampler everywhere_;
  formula::Scope at_start_;
  formula::Scope in_fluid_;
  formula::Scope on_wall_;
  TransportReader transport_;
  Physics physics_{};
  std::size_t fluid_masks_ = 0;
  Range outlet_pressure_ = Range::empty();
  double mean_drag_ = 0;
};

}  // namespace

std::string name_of(Collision collision) { return collision_names.at(static_cast<std::size_t>(collision)); }

bool uses_slot(const Expression& expression, int slot) {
  if (expression->kind == Expression::Kind::variable) return expression->slot == slot;
  return expression->varies_by_element && std::ranges::any_of(expression->arguments, [&](const Expression& argument) {
           return uses_slot(argument, slot);
         });
}

void define_flow(formula::Scope& scope, const Setting& lattice, const Grid& grid, double dt) {
  const std::vector<std::string> taken = scope.names();
  const auto define = [&](const std::string& name, const Expression& value) {
    if (!std::ranges::contains(taken, name)) scope.define(name, "the cell's own", value);
  };
  VectorFormula u;
  for (int axis = 0; axis < 3; ++axis) {
    if (axis < grid.dimensions())
      u.at(axis) = Expression::variable(fmt::format("element.velocity[{}]", axis), slot::first_velocity + axis) *
                   (grid.spacing / dt);
    define(std::string("u") + scenario::axis_names.at(axis), u.at(axis));
  }
  define("speed", Expression::call("sqrt", {u[0] * u[0] + u[1] * u[1] + u[2] * u[2]}));
  std::vector<std::string> unknown{"pressure", "density", "vorticity"};
  for (const Setting& field : lattice["fields"].items()) unknown.push_back(field.name());
  for (const std::string& name : unknown)
    scope.explain(name,
                  "is not known within a step. A kernel over cells can read it, and change the velocity or a scalar.");
}

void define_shear_rate(formula::Scope& scope, double dt) {
  scope.define("shear_rate", "the cell's own", Expression::variable("element.shear_rate", slot::shear_rate) * (1 / dt));
}

bool Boundary::is_active() const {
  return kind == Kind::outlet || !is_zero(velocity) ||
         std::ranges::any_of(values, [](const std::optional<Expression>& value) { return value.has_value(); });
}

void Scales::include(const Scales& other) {
  for (const auto largest :
       {&Scales::speed, &Scales::pressure, &Scales::outlet_pressure, &Scales::friction, &Scales::porous_head,
        &Scales::reaction_rate, &Scales::feedback_rate, &Scales::thermal_speed, &Scales::flushing_rate})
    this->*largest = std::max(this->*largest, other.*largest);
  viscosity.include(other.viscosity);
  diffusivity.include(other.diffusivity);
  for (int axis = 0; axis < 3; ++axis)
    acceleration.at(axis) = std::max(acceleration.at(axis), other.acceleration.at(axis));
}

double Scales::head(const Grid& grid, bool periodic) const {
  double sum = 0;
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    if (grid.box.periodic.at(axis) == periodic) sum += acceleration.at(axis) * grid.box.size.at(axis);
  }
  return sum;
}

bool Physics::has(Kind kind) const {
  return std::ranges::contains(faces, kind, &Boundary::kind) ||
         std::ranges::any_of(masks, [&](const Mask& mask) { return !mask.fluid && mask.boundary.kind == kind; });
}

bool is_zero(const VectorFormula& vector) { return std::ranges::all_of(vector, &Expression::is_zero); }

Physics read_physics(const scenario::Stage& stage, const Grid& grid, double dt, Int64 steps) {
  return Reader(stage, grid, dt, steps).read();
}

}  // namespace sim::lattice
