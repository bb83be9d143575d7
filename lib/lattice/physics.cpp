#include "lattice/physics.hpp"

#include <fmt/core.h>

#include "lattice/kernels/geometry.hpp"
#include "lattice/options.hpp"
#include "lattice/sampling.hpp"

namespace sim::lattice {
namespace {

using scenario::Setting;

constexpr std::array<const char*, 4> collision_names{"auto", "regularized", "bgk", "trt"};

void reject(const Setting& mask, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (mask[key].is_given()) mask[key].fail(fmt::format("does not apply to a mask of type {}", mask["type"].text()));
  }
}

class Reader {
 public:
  Reader(const scenario::Stage& stage, const Grid& grid, double dt, Int64 steps)
      : lattice_(stage["lattice"]),
        constants_(stage.constants()),
        grid_(grid),
        everywhere_(grid, steps),
        at_start_(&constants_),
        in_fluid_(stage.timed_scope(dt)),
        // A wall acts on populations while they are between one step and the next.
        on_wall_(stage.timed_scope(dt, 0.5)) {
    grid.define_position(at_start_, true);
    grid.define_position(in_fluid_, false);
    grid.define_position(on_wall_, false);
    in_fluid_.explain("shear_rate", "cannot be used here in this version of sim");
  }

  Physics read() && {
    physics_.density = lattice_["density"].positive(constants_);
    add_fluid(lattice_, everywhere_);
    for (int face = 0; face < 6; ++face) read_face(face);
    for (const Setting& mask : lattice_["masks"].items()) add_mask(mask);
    read_initial();
    return std::move(physics_);
  }

 private:
  VectorFormula read_velocity(const Setting& velocity, const formula::Scope& scope, const Sampler& sampler) {
    VectorFormula vector = scenario::read_vector(velocity, grid_.dimensions(), scope);
    physics_.scales.speed = std::max(physics_.scales.speed, sampler.longest(vector, velocity));
    return vector;
  }

  void add_fluid(const Setting& owner, const Sampler& sampler) {
    const auto own = [&](const char* key) { return owner[key].is_given() ? owner[key] : lattice_[key]; };
    const auto collision = std::ranges::find(collision_names, own("collision").text()) - collision_names.begin();
    const Fluid fluid{own("viscosity").expression(in_fluid_),
                      scenario::read_vector(own("acceleration"), grid_.dimensions(), in_fluid_),
                      static_cast<Collision>(collision)};
    Scales scales;
    scales.viscosity = sampler.range(fluid.viscosity, own("viscosity")).value_or(scales.viscosity);
    if (scales.viscosity.least <= 0)
      own("viscosity").fail(fmt::format("must be positive, but it comes to {}", scales.viscosity.least));
    for (int axis = 0; axis < 3; ++axis) {
      scales.acceleration.at(axis) =
          sampler.range(fluid.acceleration.at(axis), own("acceleration")).value_or(Range{}).magnitude();
    }
    physics_.scales.include(scales);
    physics_.fluids.push_back(fluid);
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
    physics_.face_velocities.at(number) = read_velocity(face["velocity"], on_wall_, everywhere_.on_face(number));
  }

  void add_mask(const Setting& settings) {
    if (settings.name() == "cells") settings.fail("has the name of the set of all fluid cells; choose another");
    if (physics_.masks.size() + 1 == outside_mask)
      settings.fail(fmt::format("is one mask too many; the most is {}", outside_mask - 1));
    Mask mask{settings.name(), settings.position(), settings["where"].condition(at_start_)};
    const Sampler inside = everywhere_.within(mask.where);
    if (settings["type"].is("fluid")) {
      reject(settings, {"velocity"});
      mask.fluid = physics_.fluids.size();
      add_fluid(settings, inside);
    } else {
      reject(settings, {"viscosity", "collision", "acceleration"});
      mask.velocity = read_velocity(settings["velocity"], on_wall_, inside);
    }
    constexpr int most_active = word::dynamics_mask - word::first_moving_mask;
    if ((mask.fluid || !is_zero(mask.velocity)) && ++active_masks_ > most_active) {
      settings.fail(fmt::format("is one fluid or moving mask too many; the most is {}", most_active));
    }
    physics_.masks.push_back(std::move(mask));
  }

  void read_initial() {
    Expression is_fluid(1, formula::Type::condition);
    for (const Mask& mask : physics_.masks) {
      is_fluid = mask.fluid ? Expression::call("or", {is_fluid, mask.where})
                            : Expression::call("and", {is_fluid, Expression::call("not", {mask.where})});
    }
    const Sampler in_fluid = everywhere_.within(is_fluid);
    const Setting initial = lattice_["initial"];
    at_start_.define("t", "the time", 0);
    physics_.initial_velocity = read_velocity(initial["velocity"], at_start_, in_fluid);
    physics_.initial_pressure = initial["pressure"].expression(at_start_);
    const Range pressure = in_fluid.range(physics_.initial_pressure, initial["pressure"]).value_or(Range{});
    physics_.scales.pressure = std::max(pressure.most - pressure.least, pressure.magnitude());
  }

  Setting lattice_;
  const formula::Scope& constants_;
  const Grid& grid_;
  Sampler everywhere_;
  formula::Scope at_start_;
  formula::Scope in_fluid_;
  formula::Scope on_wall_;
  Physics physics_{};
  int active_masks_ = 0;
};

}  // namespace

std::string name_of(Collision collision) { return collision_names.at(static_cast<std::size_t>(collision)); }

void Scales::include(const Scales& other) {
  speed = std::max(speed, other.speed);
  viscosity = {std::min(viscosity.least, other.viscosity.least), std::max(viscosity.most, other.viscosity.most)};
  for (int axis = 0; axis < 3; ++axis)
    acceleration.at(axis) = std::max(acceleration.at(axis), other.acceleration.at(axis));
  pressure = std::max(pressure, other.pressure);
}

bool is_zero(const VectorFormula& vector) { return std::ranges::all_of(vector, &Expression::is_zero); }

Physics read_physics(const scenario::Stage& stage, const Grid& grid, double dt, Int64 steps) {
  return Reader(stage, grid, dt, steps).read();
}

}  // namespace sim::lattice
