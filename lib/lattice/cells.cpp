#include "lattice/cells.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/text.hpp"
#include "io/vtk_image.hpp"
#include "lattice/kernels/cell_element.hpp"

namespace sim::lattice {
namespace {

Expression member(const std::string& call) { return Expression::variable("element." + call); }

Expression length(const Expression& x, const Expression& y, const Expression& z) {
  return Expression::call("sqrt", {x * x + y * y + z * z});
}

}  // namespace

Expression Cells::velocity(int axis) const {
  return member(fmt::format("velocity({})", axis)) * model_.method().units.velocity();
}

std::map<std::string, Expression> Cells::variables() const {
  const Units& units = model_.method().units;
  std::map<std::string, Expression> all{{"pressure", member("excess_density()") * units.pressure()},
                                        {"density", (1 + member("excess_density()")) * units.density},
                                        {"shear_rate", member("shear_rate()") / units.time}};
  for (int axis = 0; axis < 3; ++axis) {
    const std::string name = scenario::axis_names.at(axis);
    all["u" + name] = velocity(axis);
    all["vorticity_" + name] = member(fmt::format("template vorticity<{}>()", axis)) / units.time;
  }
  all["speed"] = length(all["ux"], all["uy"], all["uz"]);
  all["vorticity"] = grid().dimensions() == 2 ? all["vorticity_z"]
                                              : length(all["vorticity_x"], all["vorticity_y"], all["vorticity_z"]);
  return all;
}

void Cells::define_variables(formula::Scope& scope) const {
  grid().define_position(scope, true);
  for (const auto& [name, value] : variables()) scope.define(name, "the cell's own", value);
}

void Cells::declare(Program& program, formula::Emitter& emitter) const {
  program.headers.emplace_back("lattice/kernels/cell_element.hpp");
  program.code += model_.declare("Model", emitter) + "using Element = lattice::CellElement<Model>;\n";
}

std::vector<std::byte> Cells::arguments() const {
  return bytes_of(CellFields{state_.present.view(), state_.geometry.words(), state_.geometry.masks(), grid().extent()});
}

std::vector<sets::WeightedElement> Cells::around(const std::vector<double>& point) const {
  const int dimensions = grid().dimensions();
  const bool adds_zero_z = dimensions == 2 && point.size() == 3 && point[2] == 0;
  if (std::ssize(point) != dimensions && !adds_zero_z) return {};

  std::vector<sets::WeightedElement> corners{{0, 1}};
  Int64 stride = 1;
  for (int axis = 0; axis < dimensions; ++axis) {
    const int size = grid().size[axis];
    const double place = (point[axis] - grid().box.origin.at(axis)) / grid().spacing - 0.5;
    if (!(std::abs(place - (size - 1) / 2.0) <= size * (0.5 + 1e-6))) return {};
    // In the half cell beside a wall, the line through the last two cells is carried on.
    const int nearest_below = static_cast<int>(std::floor(place));
    const int below =
        grid().box.periodic.at(axis) ? nearest_below : std::clamp(nearest_below, 0, std::max(size - 2, 0));
    std::vector<sets::WeightedElement> doubled;
    for (const auto& [number, weight] : corners) {
      doubled.push_back({number + stride * wrap(below, size), weight * (below + 1 - place)});
      doubled.push_back({number + stride * wrap(below + 1, size), weight * (place - below)});
    }
    corners = std::move(doubled);
    stride *= size;
  }
  return corners;
}

std::vector<sets::Set> Cells::sets() const {
  std::vector<sets::Set> all{{"cells", this, Expression::call("==", {member("is_solid()"), 0})}};
  for (const Mask& mask : model_.physics().masks) {
    all.push_back({mask.name, this, Expression::call("==", {member("mask()"), static_cast<double>(all.size())})});
  }
  return all;
}

sets::SnapshotPlan Cells::snapshots(const scenario::Setting& save) const {
  std::map<std::string, std::vector<Expression>> available{{"velocity", {velocity(0), velocity(1), velocity(2)}},
                                                           {"mask", {member("mask()")}}};
  for (const auto& [name, value] : variables()) available[name] = {value};

  std::vector<std::string> names;
  if (!save.is_given()) names = {"velocity", "pressure", "mask"};
  for (const scenario::Setting& item : save.items()) {
    names.push_back(lower_case(item.text()));
    if (available.contains(names.back())) continue;
    std::vector<std::string> valid;
    for (const auto& [name, terms] : available) valid.push_back(name);
    item.fail(fmt::format("cannot be '{}'. {}", item.text(), suggest(item.text(), valid)));
  }

  io::Image image{.spacing = grid().spacing};
  for (int axis = 0; axis < 3; ++axis) {
    image.points.at(axis) = grid().size[axis];
    image.origin.at(axis) = grid().centre(axis, 0);
  }
  sets::SnapshotPlan plan{.elements = this};
  const io::Type real = model_.method().is_double ? io::Type::float64 : io::Type::float32;
  for (const std::string& name : names) {
    // Taking each out leaves a name that is listed twice with nothing.
    const auto field = available.extract(name);
    if (!field) continue;
    image.fields.push_back({name, name == "mask" ? io::Type::uint8 : real, field.mapped().size()});
    plan.terms.push_back(field.mapped());
  }
  plan.format = io::vtk_image_format("lattice", image);
  return plan;
}

}  // namespace sim::lattice
