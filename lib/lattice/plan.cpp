#include "lattice/plan.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include "core/text.hpp"
#include "lattice/editor.hpp"
#include "lattice/host.hpp"
#include "lattice/stepper.hpp"
#include "lattice/sweep_shape.hpp"

namespace sim::lattice {
namespace {

int read_directions(const scenario::Setting& lattice, int dimensions) {
  const scenario::Setting stencil = lattice["stencil"];
  if (stencil.is("auto")) return dimensions == 2 ? 9 : lattice["collision"].is("cumulant") ? 27 : 19;
  if (stencil.text()[1] - '0' != dimensions)
    stencil.fail(fmt::format("is {}, but the box is {}-D", stencil.text(), dimensions));
  return std::stoi(stencil.text().substr(3));
}

int count_halo_layers(const scenario::Stages& stages) {
  int layers = 0;
  for (const scenario::Stage& stage : stages) {
    const scenario::Setting steps = stage["lattice"]["steps_per_sweep"];
    layers = std::max({layers, 1, steps.is("auto") ? usual_fused_steps : std::stoi(steps.text()),
                       stage["kernels"].is_given() || stage["lattice"]["fields"].is_given() ? kernel_layers : 0,
                       stage["particles"].is_given() ? guest_layers : 0});
  }
  return layers;
}

Method read_method(const scenario::Stages& stages) {
  const scenario::Stage& stage = stages.front();
  const scenario::Setting lattice = stage["lattice"];
  Grid grid = read_grid(stage);
  grid.halo_layers = count_halo_layers(stages);
  return {.grid = grid,
          .units = {grid.spacing, stage.dt(), lattice["density"].positive(stage.constants())},
          .directions = read_directions(lattice, grid.dimensions()),
          .layout = lattice["layout"].is("zyxf") ? Layout::zyxf : Layout::fzyx,
          .is_sparse = lattice["layout"].is("sparse"),
          .flows = lattice["flow"].flag(),
          .is_double = stage["compute"]["precision"].is("double"),
          .has_guest = stage["particles"].is_given()};
}

bool same_region(const Mask& a, const Mask& b) {
  return a.where.same_as(b.where) && a.file == b.file && surface_of(a) == surface_of(b);
}

void reject_changes(const Physics& first, const Physics& physics, const scenario::Setting& lattice, std::size_t stage) {
  if (!std::ranges::equal(physics.masks, first.masks, same_region))
    lattice["masks"].fail(
        fmt::format("differ in stage {}. A stage may change what a mask does, but not its type or its cells.", stage));
  if (!std::ranges::equal(physics.faces, first.faces, {}, &Boundary::kind, &Boundary::kind))
    lattice["faces"].fail(
        fmt::format("differ in stage {}. A stage may change what a face does, but not its type.", stage));
  if (!std::ranges::equal(physics.scalars, first.scalars, {}, &ScalarField::name, &ScalarField::name))
    lattice["scalars"].fail(
        fmt::format("differ in stage {}. A stage may change a scalar, but not add or remove one.", stage));
}

void reject_heat(const Physics& physics, const Units& units, const scenario::Setting& temperature) {
  constexpr double highest_thermal_speed = 0.035;
  const double speed = physics.scales.thermal_speed / units.velocity();
  if (speed <= highest_thermal_speed) return;
  temperature.fail(fmt::format(
      "gives the fluid a thermal speed of {:.2g} cells a step, and the most is {}. Use a time.dt of {:.3g} or less, "
      "wider cells or a denser fluid.",
      speed, highest_thermal_speed, 0.99 * units.time * highest_thermal_speed / speed));
}

// Their keys are numbers of the kernel, which single precision would round.
bool draws_at_each_step(const Model& model) {
  formula::Emitter emitter;
  return model.declare("Model", emitter).contains("unit_draw");
}

std::string with_reason(const std::string& value, const std::string& reason) {
  return reason.empty() ? value : value + " (auto: " + reason + ")";
}

}  // namespace

Plan::Plan(const sets::EngineContext& context) : method_(read_method(context.stages)) {
  const scenario::Stage& first = context.stages.front();
  for (const scenario::Stage& stage : context.stages) {
    const Model& model =
        models_.emplace_back(method_, read_physics(stage, method_.grid, first.dt(), context.most_steps));
    scales_.include(model.physics().scales);
    reject_changes(models_.front().physics(), model.physics(), stage["lattice"], models_.size() - 1);
    reject_heat(model.physics(), method_.units, stage["lattice"]["temperature"]);
    method_.extra_registers = std::max(method_.extra_registers, model.extra_registers());
  }
  is_driven_by_velocity_ = scales_.speed > 0;
  if (const scenario::Setting max_speed = first["lattice"]["max_speed"]; max_speed.is_given())
    scales_.speed = std::max(scales_.speed, max_speed.positive(first.constants()));

  const Physics& physics = models_.front().physics();
  for (const ScalarField& scalar : physics.scalars) method_.scalar_offsets.push_back(scalar.offset);
  // The pressure that drives a flow through the box would otherwise compress it.
  method_.has_carrier = std::ranges::any_of(models_, &Model::needs_carrier);
  method_.is_incompressible =
      !physics.flows || physics.has(Boundary::Kind::outlet) ||
      (std::ranges::any_of(models_, &Model::has_obstacles) && is_squeezed(method_.grid, method_.units, scales_));
  // Viscosity holds the backflow of a slower flow, and one that pressure drives must enter freely.
  constexpr double steady_cell_reynolds = 5;
  method_.resists_backflow = physics.has(Boundary::Kind::inlet) &&
                             scales_.speed * method_.grid.spacing > steady_cell_reynolds * scales_.viscosity.least;
}

void Plan::decide(const sets::EngineContext& context, State& state) {
  const auto settle_storage = [&] {
    method_.stores_moments = std::ranges::all_of(collisions_used(), [](Collision collision) {
      return collision == Collision::regularized || collision == Collision::cumulant;
    });
  };
  // No choice needs less than this, so a job that is too large already is refused before any memory is taken.
  settle_storage();
  const bool may_be_sparse = !models_.front().physics().masks.empty();
  context.reserve(memory(state.geometry) - (may_be_sparse ? static_cast<double>(method_.state_shape().bytes()) : 0));
  state.geometry.survey(models_.front());
  method_.outlet_surge = Expression::uniform([&state](const formula::Context&) { return state.outlet_surge; });

  const bool is_sheared = std::ranges::any_of(models_, &Model::depends_on_shear);
  const Regime regime{method_.grid,
                      method_.units,
                      scales_,
                      context.most_steps,
                      state.geometry.passages(),
                      is_driven_by_velocity_,
                      is_sheared,
                      std::ranges::any_of(models_, &Model::has_sources)};
  const auto is_automatic = [](const Fluid& fluid) { return fluid.collision == Collision::automatic; };
  if (std::ranges::any_of(
          models_, [&](const Model& model) { return std::ranges::any_of(model.physics().fluids, is_automatic); })) {
    const Choice<Collision> collision = choose_collision(regime);
    method_.automatic_collision = collision.value;
    collision_reason_ = collision.reason;
    settle_storage();
  }
  const scenario::Setting asked = context.stages.front()["compute"]["precision"];
  const bool draws = std::ranges::any_of(models_, draws_at_each_step);
  if (draws && asked.is("single")) asked.fail("cannot be single where a lattice draws at each step; leave it out");
  if (asked.is("auto")) {
    constexpr Int64 few_cells = 1 << 22;
    const Choice<bool> precision =
        draws                             ? Choice<bool>{true, "formulas draw at each step"}
        : has_edited_flow(context.stages) ? Choice<bool>{true, "single could lose a kernel's small changes"}
        : method_.has_guest && method_.grid.cells() <= few_cells
            ? Choice<bool>{true, "it keeps the particles' small impulses, and costs little for so few cells"}
            : needs_double(regime);
    method_.is_double = precision.value;
    precision_reason_ = precision.reason;
  }
  choose_layout(context, state.geometry);
}

void Plan::choose_layout(const sets::EngineContext& context, const Geometry& geometry) {
  const scenario::Setting layout = context.stages.front()["lattice"]["layout"];
  const bool can_be_listed = parallel::max(geometry.own_passages().fluid_cells) < std::numeric_limits<int>::max() / 2.0;
  if (method_.is_sparse && !can_be_listed) layout.fail("cannot be sparse with more than 1e9 fluid cells on one rank");
  if (method_.is_sparse && method_.has_guest) layout.fail("cannot be sparse with particles; leave it out");
  if (layout.is("auto")) {
    const auto leaves_sweeps_open = [](const scenario::Stage& stage) {
      return stage["lattice"]["steps_per_sweep"].is("auto");
    };
    method_.layout = best_layout(method_, context.target);
    method_.is_sparse = can_be_listed && !method_.has_guest &&
                        std::ranges::all_of(context.stages, leaves_sweeps_open) &&
                        is_faster_sparse(method_, context.target, geometry.passages().fluid_cells);
  }
  if (method_.is_sparse) method_.layout = Layout::zyxf;
}

double Plan::memory(const Geometry& geometry) const {
  const auto state = static_cast<double>(method_.state_shape().bytes());
  const double spare = method_.is_sparse ? geometry.own_passages().fluid_cells * sparse_bytes_per_cell(method_) : state;
  const Grid& grid = method_.grid;
  const Int64 halo_cells = grid.near_cells(grid.halo_layers).count() - grid.own_cells().count();
  const auto parcels = static_cast<double>(2 * halo_cells * method_.state_shape().components * method_.real_bytes());
  return state + spare + parcels + geometry.memory(models_.front());
}

std::vector<sets::Fact> Plan::facts(const Geometry& geometry) const {
  const Grid& grid = method_.grid;
  std::vector<sets::Fact> all{{"cells", fmt::format("{} x {}{} = {}, D{}Q{}", grid.size[0], grid.size[1],
                                                    grid.dimensions() == 3 ? fmt::format(" x {}", grid.size[2]) : "",
                                                    grid.cells(), grid.dimensions(), method_.directions)}};
  if (parallel::is_split()) {
    std::vector<int> blocks;
    for (int axis = 0; axis < grid.dimensions(); ++axis) blocks.push_back(grid.blocks.blocks(axis));
    all.push_back({"blocks", fmt::format("{}, one for each rank", fmt::join(blocks, " x "))});
  }
  if (const double fluid = geometry.passages().fluid_cells; fluid < static_cast<double>(grid.cells())) {
    all.push_back(
        {"fluid", fmt::format("{:.0f} cells, or {:.4g}%{}", fluid, 100 * fluid / static_cast<double>(grid.cells()),
                              method_.is_sparse ? "; only those are stepped" : "")});
  }
  if (method_.flows) {
    const double least_tau = method_.units.tau(scales_.viscosity.least);
    const double most_tau = method_.units.tau(scales_.viscosity.most);
    std::vector<std::string> collisions;
    for (const Collision collision : collisions_used()) collisions.push_back(name_of(collision));
    all.insert(all.end(), {{"tau", least_tau == most_tau ? fmt::format("{:.6g}", most_tau)
                                                         : fmt::format("{:.6g} to {:.6g}", least_tau, most_tau)},
                           {"Mach", scales_.speed > 0 ? fmt::format("{:.3g} at speed {:.6g}",
                                                                    method_.units.mach(scales_.speed), scales_.speed)
                                                      : "not known before the run"},
                           {"collision", with_reason(join(collisions), collision_reason_)}});
  }
  all.push_back({"precision", with_reason(method_.is_double ? "double" : "single", precision_reason_)});
  return all;
}

std::vector<Collision> Plan::collisions_used() const {
  std::vector<Collision> used;
  for (const Model& model : models_) {
    for (const Fluid& fluid : model.physics().fluids) {
      if (!std::ranges::contains(used, method_.collision_of(fluid))) used.push_back(method_.collision_of(fluid));
    }
  }
  return used;
}

}  // namespace sim::lattice
