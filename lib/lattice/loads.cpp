#include "lattice/loads.hpp"

#include <fmt/core.h>

#include "lattice/kernels/wall_element.hpp"

namespace sim::lattice {

void Loads::Wall::declare(Program& program, formula::Emitter& emitter) const {
  program.headers.emplace_back("lattice/kernels/wall_element.hpp");
  program.code += cells_.model().declare("Model", emitter) + "using Element = lattice::WallElement<Model>;\n";
}

std::vector<std::byte> Loads::Wall::arguments() const {
  return bytes_of(WallFields{cells_.fields(), list().cells.data<Cell>(), list().count, mask_});
}

const CellList& Loads::Wall::list() const {
  if (!list_)
    list_ = geometry_.list(cells_.model(), cells_.model().method().grid.own_cells(), Wanted::beside_mask, mask_);
  return *list_;
}

Loads::Loads(const Cells& cells, const Geometry& geometry) : cells_(cells), geometry_(geometry) {
  for (int mask = 1; mask <= std::ssize(cells.model().physics().masks); ++mask)
    walls_.emplace_back(cells, geometry, mask);
}

void Loads::define(formula::Scope& scope, sets::Measurements& measurements) {
  const Physics& physics = cells_.model().physics();
  const Method& method = cells_.model().method();
  const double unit = method.units.mass(method.grid.dimensions()) * method.units.acceleration();
  for (int number = 1; number <= std::ssize(physics.masks); ++number) {
    const Mask& mask = physics.masks[number - 1];
    for (int axis = 0; axis < 3; ++axis) {
      const std::string force_name = fmt::format("{}.force_{}", mask.name, scenario::axis_names.at(axis));
      const std::string torque_name = fmt::format("{}.torque_{}", mask.name, scenario::axis_names.at(axis));
      if (!physics.flows || (mask.fluid && physics.fluids[*mask.fluid].drag.is_zero())) {
        for (const std::string& name : {force_name, torque_name})
          scope.explain(name, "needs a solid or porous mask, in a fluid that flows");
        continue;
      }
      const auto force = [=, this, &measurements](const Position&) {
        return total(number, false, axis, measurements) * unit;
      };
      const auto torque = [=, this, &measurements, length = method.units.length](const Position&) {
        const int b = (axis + 1) % 3;
        const int c = (axis + 2) % 3;
        return (total(number, true, axis, measurements) - centre(number, b) * total(number, false, c, measurements) +
                centre(number, c) * total(number, false, b, measurements)) *
               (unit * length);
      };
      scope.define(force_name, {"the force on a mask", force});
      scope.define(torque_name, {"the torque on a mask", torque});
    }
  }
}

void Loads::remember(Int64 step) {
  const formula::Context context{.step = static_cast<double>(step)};
  remembered_step_ = context.step;
  for (Exchange& exchange : exchanges_) exchange.earlier = exchange.coming.evaluate(context);
}

void Loads::keep(io::StateArchive& archive) {
  std::vector<double> earlier;
  for (const Exchange& exchange : exchanges_) earlier.push_back(exchange.earlier);
  archive.list("earlier loads", earlier);
  archive.value("step of the earlier loads", remembered_step_);
  // Those of `expect` come last, and a run that is extended may have more or fewer of them.
  if (earlier.size() < exchanges_.size()) remembered_step_.reset();
  for (std::size_t i = 0; i < std::min(earlier.size(), exchanges_.size()); ++i) exchanges_[i].earlier = earlier[i];
}

Expression Loads::total(int mask, bool is_torque, int axis, sets::Measurements& measurements) {
  if (!cells_.model().physics().masks[mask - 1].fluid) {
    const Expression term = member(fmt::format("{}[{}]", is_torque ? "torque" : "force", axis));
    const Exchange& exchange =
        exchanges_.emplace_back(measurements.reduce("sum", walls_[mask - 1], term, {1, formula::Type::condition}));
    const auto mean = [this, &exchange](const formula::Context& context) {
      const double coming = exchange.coming.evaluate(context);
      return remembered_step_ == context.step - 1 ? (exchange.earlier + coming) / 2 : coming;
    };
    return Expression::uniform(mean, exchange.coming->wave);
  }
  const auto drag = [](int along) { return member(fmt::format("drag({})", along % 3)); };
  const auto arm = [](int along) { return member(fmt::format("position[{}]", along % 3)); };
  return measurements.reduce("sum", cells_,
                             is_torque ? arm(axis + 1) * drag(axis + 2) - arm(axis + 2) * drag(axis + 1) : drag(axis),
                             cells_.sets()[mask].membership);
}

double Loads::centre(int mask, int axis) const {
  const Grid& grid = cells_.model().method().grid;
  const std::optional<std::array<double, 3>>& given = cells_.model().physics().masks[mask - 1].centre;
  return given && axis < grid.dimensions() ? (given->at(axis) - grid.box.origin.at(axis)) / grid.spacing
                                           : geometry_.centroid(mask, axis);
}

}  // namespace sim::lattice
