#include "lattice/grid.hpp"

#include <fmt/core.h>

#include <cmath>

#include "core/text.hpp"

namespace sim::lattice {

FieldRange overlap(const FieldRange& a, const FieldRange& b) {
  FieldRange both{.components = 1};
  for (int axis = 0; axis < 3; ++axis) {
    both.first[axis] = std::max(a.first[axis], b.first[axis]);
    const int end = std::min(a.first[axis] + a.extent[axis], b.first[axis] + b.extent[axis]);
    both.extent[axis] = std::max(end - both.first[axis], 0);
  }
  return both;
}

FieldRange grown(const FieldRange& range, const Cell& layers) {
  return {shifted(range.first, reversed(layers)), shifted(shifted(range.extent, layers), layers), 0, 1};
}

Extent Grid::extent() const {
  const FieldRange held = grown(own_cells(), margin(halo_layers));
  Extent whole{.size = size, .is_cut = margin(1), .first_held = held.first, .held = held.extent};
  for (int axis = 0; axis < 3; ++axis) whole.periodic[axis] = box.periodic.at(axis) ? 1 : 0;
  return whole;
}

Cell Grid::margin(int layers, int elsewhere) const {
  Cell widths{};
  for (int axis = 0; axis < dimensions(); ++axis) widths[axis] = is_cut(axis) ? layers : elsewhere;
  return widths;
}

FieldRange Grid::own_cells(int rank) const {
  FieldRange own{.components = 1};
  for (int axis = 0; axis < 3; ++axis) {
    own.first[axis] = static_cast<int>(blocks.low(axis, rank));
    own.extent[axis] = static_cast<int>(blocks.high(axis, rank)) - own.first[axis];
  }
  return own;
}

FieldRange Grid::near_cells(int layers, int rank) const {
  Cell past_faces{};
  for (int axis = 0; axis < 3; ++axis) past_faces[axis] = box.periodic.at(axis) ? layers : 0;
  return overlap(grown(own_cells(rank), margin(layers)), grown(every_cell(), past_faces));
}

FieldShape Grid::shape(std::size_t element_bytes, const Cell& ghost_layers) const {
  const FieldRange own = own_cells();
  return {.size = own.extent, .element_bytes = element_bytes, .ghosts = ghost_layers, .first = own.first};
}

double Grid::centre(int axis, int index) const {
  return axis < dimensions() ? box.origin.at(axis) + (index + 0.5) * spacing : 0;
}

void Grid::define_position(formula::Scope& scope, bool numbered) const {
  // Walls are met between centres and just beyond the box, so places are counted in half cells, with a margin.
  constexpr int margin = 4;
  Expression place = 0;
  for (int axis = 2; axis >= 0; --axis) {
    const Expression cells = Expression::variable(fmt::format("element.position[{}]", axis), axis);
    place = place * (2.0 * (size[axis] + 2 * margin)) + Expression::call("floor", {2 * (cells + margin)});
    scope.define(scenario::axis_names.at(axis), "the cell's position",
                 axis < dimensions() ? box.origin.at(axis) + cells * spacing : 0);
  }
  std::optional<formula::DrawKey> draws = scope.draws();
  if (draws) draws->element = numbered ? Expression::variable("element.id", 3) : place;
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

  // Vectors and warps lie along x, and a cut across it leaves them short rows.
  constexpr double cost_of_cutting_x = 4;
  parallel::Partition::Request request{.periodic = grid.box.periodic, .cost = {cost_of_cutting_x, 1, 1}, .grain = 1};
  std::ranges::copy(grid.size.items, request.size.begin());
  const std::optional<parallel::Partition> blocks = parallel::Partition::choose(request);
  if (!blocks) {
    spacing.fail(
        fmt::format("gives too few cells to cut into a block for each of {} ranks; use fewer ranks", request.ranks));
  }
  grid.blocks = *blocks;
  return grid;
}

}  // namespace sim::lattice
