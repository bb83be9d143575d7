#include "lattice/transport.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "lattice/options.hpp"

namespace sim::lattice {
namespace {

using scenario::Setting;

void check_name(const Setting& scalar, bool has_phase) {
  const std::string& name = scalar.name();
  if (!formula::is_name(name)) scalar.fail("could not be used in a formula; name it with letters, digits and '_'");
  constexpr std::array taken{"x",          "y",           "z",           "t",          "dt",   "step",
                             "stage_time", "pi",          "deg",         "ux",         "uy",   "uz",
                             "speed",      "velocity",    "pressure",    "density",    "mask", "shear_rate",
                             "vorticity",  "vorticity_x", "vorticity_y", "vorticity_z"};
  if (std::ranges::contains(taken, name) || (has_phase && name == "phase"))
    scalar.fail("has a name that means something else already; choose another");
}

}  // namespace

TransportReader::TransportReader(const scenario::Stage& stage, const Grid& grid, double dt)
    : stage_(stage),
      grid_(grid),
      dt_(dt),
      settings_(stage["lattice"]["scalars"].items()),
      has_phase_(stage["lattice"]["two_phase"].is_given()) {
  for (const Setting& scalar : settings_) {
    check_name(scalar, has_phase_);
    if (scalar["secrete"].is_given() && !stage["particles"].is_given())
      scalar["secrete"].fail("needs 'particles'; for a source in the fluid itself, use 'source'");
  }
  if (has_phase_) settings_.push_back(stage["lattice"]["two_phase"]);
  if (settings_.size() > most_scalars)
    settings_[most_scalars].fail(fmt::format("is one scalar too many; the most is {}", most_scalars));
  if (const Setting flow = stage["lattice"]["flow"];
      !flow.flag() && settings_.empty() && !stage["lattice"]["fields"].is_given() && !stage["particles"].is_given())
    flow.fail("is false and there are no 'scalars' or 'fields', so nothing would change");
}

std::string TransportReader::name_of(std::size_t scalar) const {
  return has_phase_ && scalar + 1 == settings_.size() ? "phase" : settings_[scalar].name();
}

void TransportReader::define_scalars(formula::Scope& scope) const {
  for (std::size_t i = 0; i < settings_.size(); ++i)
    scope.define(name_of(i), "a scalar",
                 Expression::variable(fmt::format("element.scalar[{}]", i), slot::first_scalar + static_cast<int>(i)));
}

void TransportReader::read(Physics& physics, const formula::Scope& at_start, const formula::Scope& on_wall,
                           Sampler& everywhere) {
  std::vector<Range> ranges;
  for (std::size_t i = 0; i < settings_.size(); ++i) {
    const Setting initial = settings_[i]["initial"];
    const bool comes_from_run = !initial.is_given() && stage_["lattice"]["initial"]["from"].is_given();
    ScalarField& scalar = physics.scalars.emplace_back(
        ScalarField{.name = name_of(i), .initial = comes_from_run ? 0 : initial.expression(at_start)});
    Range range = everywhere.range(scalar.initial, initial);
    if (has_phase_ && i + 1 == settings_.size()) {
      if (range.least < 0 || range.most > 1) initial.fail("must be a condition, or a number from 0 to 1");
      range = {0, 1};
    } else {
      scalar.offset = (range.least + range.most) / 2;
      // A scalar that is 0 in places stays exactly that, and never negative through rounding.
      if (range.least <= range.width() / 100 && range.most >= 0) scalar.offset = 0;
    }
    range.include(read_values(physics, i, on_wall, everywhere));
    scalar.range = range.width();
    everywhere.vary(slot::first_scalar + static_cast<int>(i), ranges.emplace_back(range));
  }

  formula::Scope in_fluid = stage_.timed_scope(dt_, 0.5);
  grid_.define_position(in_fluid, false);
  define_scalars(in_fluid);
  formula::Scope in_flow(&in_fluid);
  define_flow(in_flow, stage_["lattice"], grid_, dt_);
  if (physics.flows) define_shear_rate(in_flow, dt_);
  std::vector<Expression> sources;
  for (std::size_t i = 0; i + (has_phase_ ? 1 : 0) < settings_.size(); ++i) {
    ScalarField& scalar = physics.scalars[i];
    scalar.diffusivity = settings_[i]["diffusivity"].expression(in_flow);
    physics.scales.diffusivity.include(everywhere.positive_range(scalar.diffusivity, settings_[i]["diffusivity"]));
    scalar.source = sources.emplace_back(settings_[i]["source"].expression(in_flow));
    const double change = everywhere.range(scalar.source, settings_[i]["source"]).magnitude();
    // With nothing else to go by, its range is what the source makes while the flow crosses the box.
    if (const Setting speed = stage_["lattice"]["max_speed"]; scalar.range == 0 && speed.is_given())
      scalar.range = change * std::ranges::max(grid_.box.size) / speed.positive(stage_.constants());
    if (uses_slot(scalar.source, slot::first_scalar + static_cast<int>(i)) && ranges[i].magnitude() > 0)
      physics.scales.reaction_rate = std::max(physics.scales.reaction_rate, change / ranges[i].magnitude());
  }
  physics.scales.feedback_rate = everywhere.feedback(sources, slot::first_scalar, stage_["lattice"]["scalars"]);
  if (!has_phase_) return;
  const Setting tension = settings_.back()["surface_tension"];
  physics.surface_tension = tension.expression(in_fluid);
  const Range range = everywhere.range(*physics.surface_tension, tension);
  if (range.least < 0) tension.fail("cannot be negative");
  // Laplace's pressure in the smallest drop that the cells resolve.
  constexpr double sharpest_curvature = 1.0 / 3;
  physics.scales.pressure = std::max(physics.scales.pressure, range.most * sharpest_curvature / grid_.spacing);
}

Range TransportReader::read_values(Physics& physics, std::size_t scalar, const formula::Scope& on_wall,
                                   const Sampler& everywhere) const {
  struct Place {
    std::string name;
    Boundary* boundary;
    Sampler sampler;
  };
  std::vector<Place> places;
  for (int face = 0; face < 2 * grid_.dimensions(); ++face) {
    if (!grid_.box.periodic.at(face / 2))
      places.push_back({face_names.at(face), &physics.faces.at(face), everywhere.on_face(face)});
  }
  for (Mask& mask : physics.masks) {
    if (!mask.fluid) places.push_back({mask.name, &mask.boundary, everywhere.within(mask.where)});
  }
  std::vector<std::string> names;
  for (const Place& place : places) {
    names.push_back(place.name);
    place.boundary->values.resize(settings_.size());
  }

  Range range = Range::empty();
  for (const Setting& value : settings_[scalar]["values"].items()) {
    const auto place = std::ranges::find(places, value.name(), &Place::name);
    if (place == places.end())
      value.fail("must name a solid mask, or a face of an axis that is not periodic. " + suggest(value.name(), names));
    range.include(place->sampler.range(place->boundary->values[scalar].emplace(value.expression(on_wall)), value));
  }
  for (const Place& place : places) {
    if (place.boundary->kind != Boundary::Kind::inlet || place.boundary->values[scalar]) continue;
    if (uses_slot(physics.scalars[scalar].initial, slot::draws))
      settings_[scalar].fail(
          fmt::format("needs a value for the inlet '{}', since its initial value is random", place.name));
    place.boundary->values[scalar] = physics.scalars[scalar].initial;
  }
  return range;
}

}  // namespace sim::lattice
