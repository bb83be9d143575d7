#include "lattice/engine.hpp"

#include <fmt/core.h>

#include "core/log.hpp"
#include "lattice/cells.hpp"
#include "lattice/plan.hpp"
#include "lattice/stepper.hpp"

namespace sim::lattice {
namespace {

class LatticeEngine : public sets::Engine {
 public:
  explicit LatticeEngine(const sets::EngineContext& context)
      : device_(context.device),
        stages_(context.stages),
        plan_(context),
        state_{Geometry(device_, grid(), plan_.models().front().physics(), plan_.method().directions)} {
    plan_.decide(context, state_.geometry);
    for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
      const scenario::Setting fused = stages_[stage]["lattice"]["steps_per_sweep"];
      steppers_.emplace_back(plan_.models()[stage], device_, context.target, context.launches[stage],
                             fused.is("auto") ? std::nullopt : std::optional(std::stoi(fused.text())));
      cells_.emplace_back(plan_.models()[stage], state_);
    }
    warn_if_fast(plan_.scales().speed);
  }

  [[nodiscard]] std::vector<sets::Fact> facts() const override { return plan_.facts(); }
  [[nodiscard]] Int64 size() const override { return grid().cells(); }
  [[nodiscard]] double memory() const override { return plan_.memory(state_.geometry); }
  [[nodiscard]] std::vector<sets::Placement> placements(std::size_t stage) const override {
    return {{"lattice", device_.target().backend, steppers_[stage].launch_shape()}};
  }
  [[nodiscard]] std::vector<sets::Set> sets(std::size_t stage) const override { return cells_[stage].sets(); }

  [[nodiscard]] std::vector<Program> programs() const override {
    std::vector<Program> all{state_.geometry.program(), steppers_.front().start_program()};
    for (const Stepper& stepper : steppers_) std::ranges::move(stepper.programs(), std::back_inserter(all));
    return all;
  }

  [[nodiscard]] std::vector<sets::SnapshotPlan> snapshots(std::size_t stage) const override {
    return {cells_[stage].snapshots(stages_[stage]["output"]["save"])};
  }

  void define_observables(std::size_t stage, formula::Scope& scope, sets::Measurements& measurements) override {
    const std::string meaning = "the lattice's observable";
    const auto define = [&](const std::string& name, const std::function<double()>& value) {
      scope.define("lattice." + name, meaning,
                   Expression::uniform([value](const formula::Context&) { return value(); }));
    };
    const auto fluid_cells = [this] { return static_cast<double>(state_.geometry.fluid_cells()); };
    const auto all_cells = static_cast<double>(size());
    const double mass = units().mass(grid().dimensions());
    const double velocity = units().velocity();
    define("mass", [=, this] { return (fluid_cells() + statistics().excess_mass) * mass; });
    define("kinetic_energy", [=, this] { return statistics().kinetic_energy * mass * velocity * velocity; });
    define("max_speed", [=, this] { return statistics().top_speed * velocity; });
    define("porosity", [=] { return fluid_cells() / all_cells; });

    const Cells& cells = cells_[stage];
    for (int axis = 0; axis < 3; ++axis) {
      const std::string letter = scenario::axis_names.at(axis);
      const auto mean = [&, axis, all_cells](const Position&) {
        return measurements.reduce("sum", cells, cells.velocity(axis), cells.sets().front().membership) / all_cells;
      };
      scope.define("lattice.superficial_velocity_" + letter, {meaning, mean});
      for (const Mask& mask : plan_.models()[stage].physics().masks) {
        for (const char* load : {".force_", ".torque_"})
          scope.explain(mask.name + load + letter, "is not built yet in this version of sim");
      }
    }
  }

  void start() override {
    state_.present = Field(device_, plan_.method().state_shape());
    state_.spare = Field(device_, plan_.method().state_shape());
    state_.tally = device_.allocate(sizeof(Tally));
    begin_stage(0);
    steppers_.front().initialise(state_);
  }

  void begin_stage(std::size_t stage) override {
    stage_ = stage;
    statistics_.reset();
    state_.geometry.write_words(plan_.models()[stage]);
  }

  double advance(Int64 steps, bool observed) override {
    const Report report = steppers_[stage_].advance(state_, steps, observed);
    reject_fault(report);
    statistics_ = observed ? std::optional(report) : std::nullopt;
    return static_cast<double>(steps) * static_cast<double>(size());
  }

  void check() override {
    const double speed = statistics().top_speed * units().velocity();
    const bool chose_step = !stages_.front()["time"]["dt"].is_given();
    if (chose_step && units().mach(speed) > highest_sound_mach) {
      throw RunError(fmt::format(
          "by step {} the flow has reached speed {:.3g}, which is Mach {:.2f} on the lattice, and is no longer "
          "incompressible. Raise lattice.max_speed to that speed or more.",
          state_.step, speed, units().mach(speed)));
    }
    warn_if_fast(speed);
  }

 private:
  [[nodiscard]] const Grid& grid() const { return plan_.method().grid; }
  [[nodiscard]] const Units& units() const { return plan_.method().units; }

  const Report& statistics() {
    if (!statistics_) statistics_ = steppers_[stage_].measure(state_);
    reject_fault(*statistics_);
    return *statistics_;
  }

  void warn_if_fast(double speed) {
    if (has_warned_ || units().mach(speed) <= highest_sound_mach) return;
    has_warned_ = true;
    log::warning(
        fmt::format("speed {:.3g} is Mach {:.2f} on the lattice; above {}, compressibility spoils the result. {}",
                    speed, units().mach(speed), highest_sound_mach, smaller_step()));
  }

  [[nodiscard]] std::string smaller_step() const {
    return stages_.front()["time"]["dt"].is_given() ? "Use a smaller time.dt, or replace it with lattice.max_speed."
                                                    : "Raise lattice.max_speed, which shortens the time step.";
  }

  void reject_fault(const Report& report) const {
    if (!report.fault) return;
    const auto [step, cell] = *report.fault;
    std::string place;
    std::string index;
    for (int axis = 0; axis < grid().dimensions(); ++axis) {
      place += fmt::format("{}{} = {:.6g}", axis == 0 ? "" : ", ", scenario::axis_names.at(axis),
                           grid().centre(axis, cell[axis]));
      index += fmt::format("{}{}", axis == 0 ? "" : ", ", cell[axis]);
    }
    throw RunError(fmt::format("the flow diverged at step {} (t = {:.6g}), first at {} (cell {}). {}", step,
                               static_cast<double>(step) * units().time, place, index, likely_cure(step)));
  }

  [[nodiscard]] std::string likely_cure(Int64 step) const {
    constexpr double barely_viscous_tau = 0.52;
    const double tau = units().tau(plan_.scales().viscosity.least);
    if (step == 0) return "The initial velocity or pressure is too large there, or is not a number. " + smaller_step();
    if (tau > barely_viscous_tau || units().mach(plan_.scales().speed) > highest_sound_mach) {
      return "The flow is too fast for the time step. " + smaller_step();
    }
    return fmt::format(
        "The grid is probably too coarse for this Reynolds number (tau is {:.6g}). Use a smaller lattice.spacing or a "
        "higher viscosity{}.",
        tau, plan_.method().stores_moments ? "" : ", or 'collision: regularized', which is more stable");
  }

  Device& device_;
  const scenario::Stages& stages_;
  Plan plan_;
  State state_;
  std::deque<Stepper> steppers_;
  std::deque<Cells> cells_;
  std::size_t stage_ = 0;
  std::optional<Report> statistics_;
  bool has_warned_ = false;
};

}  // namespace

std::unique_ptr<sets::Engine> make_engine(const sets::EngineContext& context) {
  return std::make_unique<LatticeEngine>(context);
}

}  // namespace sim::lattice
