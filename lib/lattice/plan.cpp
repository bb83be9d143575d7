#include "lattice/plan.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "lattice/sweep_shape.hpp"

namespace sim::lattice {
namespace {

int read_directions(const scenario::Setting& stencil, int dimensions) {
  if (stencil.is("auto")) return dimensions == 2 ? 9 : 19;
  if (stencil.text()[1] - '0' != dimensions)
    stencil.fail(fmt::format("is {}, but the box is {}-D", stencil.text(), dimensions));
  return std::stoi(stencil.text().substr(3));
}

Method read_method(const scenario::Stage& stage) {
  const scenario::Setting lattice = stage["lattice"];
  const Grid grid = read_grid(stage);
  return {.grid = grid,
          .units = {grid.spacing, stage.dt(), lattice["density"].positive(stage.constants())},
          .directions = read_directions(lattice["stencil"], grid.dimensions()),
          .layout = lattice["layout"].is("zyxf") ? Layout::zyxf : Layout::fzyx,
          .is_double = stage["compute"]["precision"].is("double")};
}

bool same_region(const Mask& a, const Mask& b) {
  return a.where.same_as(b.where) && a.fluid.has_value() == b.fluid.has_value();
}

std::string with_reason(const std::string& value, const std::string& reason) {
  return reason.empty() ? value : value + " (auto: " + reason + ")";
}

}  // namespace

Plan::Plan(const sets::EngineContext& context) : method_(read_method(context.stages.front())) {
  const scenario::Stage& first = context.stages.front();
  if (const scenario::Setting max_speed = first["lattice"]["max_speed"]; max_speed.is_given())
    scales_.speed = max_speed.positive(first.constants());
  for (const scenario::Stage& stage : context.stages) {
    const Physics& physics =
        models_.emplace_back(method_, read_physics(stage, method_.grid, first.dt(), context.most_steps)).physics();
    scales_.include(physics.scales);
    if (!std::ranges::equal(physics.masks, models_.front().physics().masks, same_region)) {
      stage["lattice"]["masks"].fail(
          fmt::format("differ in stage {}. A stage may change what a mask does, but not its type or its cells.",
                      models_.size() - 1));
    }
  }
}

void Plan::decide(const sets::EngineContext& context, Geometry& geometry) {
  const auto settle_storage = [&] {
    method_.stores_moments = collisions_used() == std::vector{Collision::regularized};
  };
  // The choices can only add to the memory, so a job that is too large already is refused before any is taken.
  settle_storage();
  context.reserve(memory(geometry));

  const Regime regime{method_.grid, method_.units, scales_, context.most_steps,
                      geometry.narrowest_gap(models_.front())};
  const auto is_automatic = [](const Fluid& fluid) { return fluid.collision == Collision::automatic; };
  if (std::ranges::any_of(
          models_, [&](const Model& model) { return std::ranges::any_of(model.physics().fluids, is_automatic); })) {
    const Choice<Collision> collision = choose_collision(regime);
    method_.automatic_collision = collision.value;
    collision_reason_ = collision.reason;
    settle_storage();
  }
  if (context.stages.front()["compute"]["precision"].is("auto")) {
    const Choice<bool> precision = needs_double(regime);
    method_.is_double = precision.value;
    precision_reason_ = precision.reason;
  }
  if (context.stages.front()["lattice"]["layout"].is("auto")) method_.layout = best_layout(method_, context.target);
}

double Plan::memory(const Geometry& geometry) const {
  return 2 * static_cast<double>(method_.state_shape().bytes()) + geometry.memory();
}

std::vector<sets::Fact> Plan::facts() const {
  const Grid& grid = method_.grid;
  const double least_tau = method_.units.tau(scales_.viscosity.least);
  const double most_tau = method_.units.tau(scales_.viscosity.most);
  std::vector<std::string> collisions;
  for (const Collision collision : collisions_used()) collisions.push_back(name_of(collision));
  return {{"cells", fmt::format("{} x {}{} = {}, D{}Q{}", grid.size[0], grid.size[1],
                                grid.dimensions() == 3 ? fmt::format(" x {}", grid.size[2]) : "", grid.cells(),
                                grid.dimensions(), method_.directions)},
          {"tau", least_tau == most_tau ? fmt::format("{:.6g}", most_tau)
                                        : fmt::format("{:.6g} to {:.6g}", least_tau, most_tau)},
          {"Mach", scales_.speed > 0
                       ? fmt::format("{:.3g} at speed {:.6g}", method_.units.mach(scales_.speed), scales_.speed)
                       : "not known before the run"},
          {"collision", with_reason(join(collisions), collision_reason_)},
          {"precision", with_reason(method_.is_double ? "double" : "single", precision_reason_)}};
}

std::vector<Collision> Plan::collisions_used() const {
  std::vector<Collision> used;
  for (const Model& model : models_) {
    for (const Fluid& fluid : model.physics().fluids) {
      if (std::ranges::find(used, method_.collision_of(fluid)) == used.end())
        used.push_back(method_.collision_of(fluid));
    }
  }
  return used;
}

}  // namespace sim::lattice
