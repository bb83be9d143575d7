#include "lattice/cells.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/text.hpp"
#include "formula/procedure.hpp"

namespace sim::lattice {
namespace {

Expression length(const Expression& x, const Expression& y, const Expression& z) {
  return Expression::call("sqrt", {x * x + y * y + z * z});
}

}  // namespace

FieldRange cells_with_user_fields(const Grid& grid) { return grid.near_cells(formula::halo); }

CellArray array_of(const sets::UserFields& fields, void* columns, const Grid& grid) {
  return CellArray::over(cells_with_user_fields(grid), columns, static_cast<int>(fields.names().size()), sizeof(double),
                         fields.columns().stride);
}

parallel::Share Cells::share() const {
  if (overlap(own_, window_).count() == count())
    return {window_.extent, shifted(own_.first, reversed(window_.first)), own_.extent};
  std::vector<Int64> numbers;
  const Extent extent = grid().extent();
  for (Int64 i = 0; i < count(); ++i)
    numbers.push_back(number_within(window_, extent.original(shifted(numbered_cell(i, own_.extent), own_.first))));
  return {window_.count(), numbers};
}

Expression Cells::velocity(int axis) const {
  return member(fmt::format("velocity({})", axis)) * model_.method().units.velocity();
}

std::map<std::string, Expression> Cells::variables() const {
  const Units& units = model_.method().units;
  const Expression excess_density = member("excess_density()") - leaked_ * (1 - member("is_solid()"));
  std::map<std::string, Expression> all{
      {"pressure", excess_density * units.pressure()},
      {"density", (model_.method().is_incompressible ? 1 : 1 + excess_density) * units.density},
      {"shear_rate", member("shear_rate()") / units.time}};
  for (int axis = 0; axis < 3; ++axis) {
    const std::string name = scenario::axis_names.at(axis);
    all["u" + name] = velocity(axis);
    all["vorticity_" + name] = member(fmt::format("template vorticity<{}>()", axis)) / units.time;
  }
  all["speed"] = length(all["ux"], all["uy"], all["uz"]);
  all["vorticity"] = grid().dimensions() == 2 ? all["vorticity_z"]
                                              : length(all["vorticity_x"], all["vorticity_y"], all["vorticity_z"]);
  const std::vector<ScalarField>& scalars = model_.physics().scalars;
  for (std::size_t i = 0; i < scalars.size(); ++i) all[scalars[i].name] = member(fmt::format("scalar({})", i));
  return all;
}

void Cells::define_variables(formula::Scope& scope) const {
  grid().define_position(scope, true);
  for (const auto& [name, value] : variables()) scope.define(name, "the cell's own", value);
  user_fields_.define(scope);
}

void Cells::declare(Program& program, formula::Emitter& emitter) const {
  program.headers.insert(program.headers.end(),
                         {"lattice/kernels/cell_element.hpp", "lattice/kernels/running_sum.hpp"});
  program.code += model_.declare("Model", emitter) + "using Element = lattice::CellElement<Model>;\n";
}

CellFields Cells::fields() const {
  const Geometry& geometry = state_.geometry;
  return {state_.present.view(),
          geometry.words(),
          geometry.masks(),
          grid().extent(),
          geometry.links(),
          own_,
          array_of(user_fields_, user_fields_.column(0), grid()).view};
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
  std::vector<sets::Set> all{
      {"cells", this, Expression::call("==", {model_.has_solid_masks() ? member("is_solid()") : 0, 0})}};
  for (const Mask& mask : model_.physics().masks) {
    all.push_back({mask.name, this, Expression::call("==", {member("mask()"), static_cast<double>(all.size())})});
  }
  return all;
}

Picture Cells::picture(const scenario::Setting& names) const {
  std::map<std::string, std::vector<Expression>> available{{"velocity", {velocity(0), velocity(1), velocity(2)}},
                                                           {"mask", {member("mask()")}}};
  for (const auto& [name, value] : variables()) available[name] = {value};
  const std::vector<std::string>& own = user_fields_.names();
  for (std::size_t i = 0; i < own.size(); ++i) available[own[i]] = {sets::UserFields::variable(i)};

  std::vector<std::string> chosen;
  if (!names.is_given()) {
    chosen = {"velocity", "pressure", "mask"};
    for (const ScalarField& scalar : model_.physics().scalars) chosen.push_back(scalar.name);
    chosen.append_range(own);
  }
  for (const scenario::Setting& item : names.items()) {
    chosen.push_back(available.contains(item.text()) ? item.text() : lower_case(item.text()));
    if (available.contains(chosen.back())) continue;
    std::vector<std::string> valid;
    for (const auto& [name, terms] : available) valid.push_back(name);
    item.fail(fmt::format("cannot be '{}'. {}", item.text(), suggest(item.text(), valid)));
  }

  Picture picture{.image = {.spacing = grid().spacing}};
  for (int axis = 0; axis < 3; ++axis) {
    picture.image.points.at(axis) = window_.extent[axis];
    picture.image.origin.at(axis) = grid().centre(axis, window_.first[axis]);
  }
  const io::Type real = model_.method().is_double ? io::Type::float64 : io::Type::float32;
  for (const std::string& name : chosen) {
    // Taking each out leaves a name that is listed twice with nothing.
    const auto field = available.extract(name);
    if (!field) continue;
    const io::Type type = name == "mask"                     ? io::Type::uint8
                          : std::ranges::contains(own, name) ? io::Type::float64
                                                             : real;
    picture.image.fields.push_back({name, type, field.mapped().size()});
    picture.terms.push_back(field.mapped());
  }
  return picture;
}

}  // namespace sim::lattice
