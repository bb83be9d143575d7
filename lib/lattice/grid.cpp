#include "lattice/grid.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/text.hpp"

namespace sim::lattice {

Extent Grid::extent() const {
  Extent whole{size, {}};
  for (int axis = 0; axis < 3; ++axis) whole.periodic[axis] = box.periodic.at(axis) ? 1 : 0;
  return whole;
}

double Grid::centre(int axis, int index) const {
  return axis < dimensions() ? box.origin.at(axis) + (index + 0.5) * spacing : 0;
}

void Grid::define_position(formula::Scope& scope, bool numbered) const {
  for (int axis = 0; axis < 3; ++axis) {
    const Expression cells = Expression::variable(fmt::format("element.position[{}]", axis), axis);
    scope.define(scenario::axis_names.at(axis), "the cell's position",
                 axis < dimensions() ? box.origin.at(axis) + cells * spacing : 0);
  }
  std::optional<formula::DrawKey> draws = numbered ? scope.draws() : std::nullopt;
  if (draws) draws->element = Expression::variable("element.id", 3);
  scope.set_draws(draws);
}

Grid read_grid(const scenario::Stage& stage) {
  // Single precision must hold a cell's position, and a fault report its number.
  constexpr double longest_axis = 1 << 22;
  constexpr double most_cells = Int64{1} << 42;
  constexpr double least_bytes_per_cell = 45;

  const scenario::Setting spacing = stage["lattice"]["spacing"];
  Grid grid{scenario::read_box(stage), spacing.positive(stage.constants())};
  double cells = 1;
  for (int axis = 0; axis < grid.dimensions(); ++axis) cells *= grid.box.size.at(axis) / grid.spacing;
  if (cells > most_cells) {
    spacing.fail(fmt::format("gives {:.3g} cells, which need more than {} of memory; use wider cells", cells,
                             format_bytes(cells * least_bytes_per_cell)));
  }
  for (int axis = 0; axis < grid.dimensions(); ++axis) {
    const double length = grid.box.size.at(axis);
    const double count = length / grid.spacing;
    const double whole = std::max(1.0, std::round(count));
    if (whole > longest_axis)
      spacing.fail(fmt::format("gives {:.0f} cells along {}; the most is {:.0f}", whole, scenario::axis_names.at(axis),
                               longest_axis));
    if (std::abs(count - whole) > 1e-6 * whole) {
      spacing.fail(
          fmt::format("must divide the box, but there are {:.8g} cells along {}. Use a spacing of {:.12g}/{:.0f}, or a "
                      "length of {:.12g}.",
                      count, scenario::axis_names.at(axis), length, whole, whole * grid.spacing));
    }
    grid.size[axis] = static_cast<int>(whole);
  }
  return grid;
}

}  // namespace sim::lattice
