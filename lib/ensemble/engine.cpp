#include "ensemble/engine.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "ensemble/clock.hpp"
#include "ensemble/driver.hpp"
#include "ensemble/editor.hpp"
#include "ensemble/systems.hpp"
#include "ensemble/tables.hpp"

namespace sim::ensemble {
namespace {

void refuse_foreign_settings(const scenario::Stage& stage) {
  if (stage["box"].is_given()) stage["box"].fail("means nothing to an ensemble, whose systems are in open space");
  if (stage["compute"]["precision"].is("single"))
    stage["compute"]["precision"].fail("cannot be single: an ensemble is always in double precision");
  // Without one, the length of a step follows the output's cadence.
  if (!stage["kernels"].items().empty() && !stage["time"]["dt"].is_given())
    stage["kernels"].items().front().fail(
        "needs a 'time.dt', whose steps it follows. An adaptive method still chooses its own between them.");
}

std::deque<Model> make_models(const sets::EngineContext& context, const Roster& roster, double duration) {
  std::deque<Model> models;
  for (const scenario::Stage& stage : context.stages) {
    refuse_foreign_settings(stage);
    models.emplace_back(context, models.size(), roster, duration);
  }
  return models;
}

class EnsembleEngine : public sets::Engine {
 public:
  explicit EnsembleEngine(const sets::EngineContext& context)
      : device_(context.device),
        clock_(context.stages, context.most_steps),
        roster_(context),
        models_(make_models(context, roster_, clock_.duration())),
        state_(roster_, std::ranges::max_element(models_, {}, &Model::work_fields)->work_fields(),
               std::ranges::any_of(models_, [](const Model& model) { return model.method().is_adaptive(); })),
        driver_(device_, roster_, state_, context.pause) {
    for (const Model& model : models_) systems_.emplace_back(context.stages[systems_.size()], roster_, model, state_);
  }

  [[nodiscard]] std::vector<sets::Fact> facts() const override {
    const Model& model = models_.front();
    return {{"systems", fmt::format("{}, of {} bodies", size(), roster_.layout.bodies)},
            {"G", fmt::format("{:.12g}", roster_.g)},
            {"integrator", model.describe_method()},
            {"monitors", model.watch().describe(roster_)},
            {"mapping", model.launch().describe()},
            {"precision", "double"}};
  }

  [[nodiscard]] Int64 size() const override { return roster_.population.count; }

  [[nodiscard]] double memory() const override {
    double most = 0;
    for (const Model& model : models_) most = std::max(most, driver_.memory(model));
    return state_.memory() + most;
  }

  [[nodiscard]] std::vector<Program> programs() const override {
    std::vector<Program> all;
    for (const Model& model : models_) all.push_back(model.program());
    all.push_back(Driver::chores());
    return all;
  }

  [[nodiscard]] std::vector<sets::Placement> placements(std::size_t stage) const override {
    return {{"ensemble", device_.target().backend, models_[stage].launch().shape(deal::held(size(), 0))}};
  }

  [[nodiscard]] std::vector<sets::Set> sets(std::size_t stage) const override {
    return {{"systems", &systems_[stage], formula::Expression(1, formula::Type::condition)}};
  }

  void define_observables(std::size_t stage, formula::Scope& scope, sets::Measurements& measurements) override {
    systems_[stage].define_observables(scope, measurements);
  }

  [[nodiscard]] std::vector<sets::SnapshotPlan> snapshots(std::size_t stage) const override {
    return {systems_[stage].snapshots()};
  }

  std::unique_ptr<sets::Editor> editor(std::size_t stage, const sets::KernelSettings& kernel,
                                       const std::vector<sets::Set>& /*sets*/) override {
    return std::make_unique<SystemEditor>(kernel, roster_, models_[stage], state_, driver_,
                                          [this] { return clock_.time(step_); });
  }

  void start() override {
    state_.create(device_);
    begin_stage(0);
  }

  void begin_stage(std::size_t stage) override {
    stage_ = stage;
    driver_.begin(models_[stage], clock_.time(step_), clock_.origin(stage));
  }

  double advance(Int64 steps, bool /*observed*/) override {
    Agenda& agenda = models_[stage_].agenda();
    for (Int64 first = step_; first < step_ + steps; first += agenda.longest_span()) {
      const Int64 last = std::min(first + agenda.longest_span(), step_ + steps);
      if (driver_.advance(clock_.time(last), agenda.plan(device_, clock_.origin_step(stage_), first, last))) continue;
      // The tables of a run that failed show the systems as far as they have come.
      step_ = last;
      agenda.reject_faults(device_);
    }
    step_ += steps;
    write_events(false);
    return driver_.take_step_count();
  }

  // A system that goes wrong stops by itself. The closing checks wait until now, so that no checkpoint holds them.
  void check() override {
    if (clock_.has_ended(step_)) driver_.close();
  }

  void keep(io::StateArchive& archive) override {
    archive.value("step", step_);
    state_.keep(archive, device_);
    driver_.keep(archive);
    if (tables_) tables_->keep(archive);
  }

  void open_output(const std::filesystem::path& folder) override { tables_.emplace(roster_, folder); }

  void close_output() override {
    driver_.close();
    write_events(true);
    tables_->write_systems(device_, state_, models_[stage_].rules().constants);
  }

  [[nodiscard]] std::vector<std::string> summary() const override {
    return tables_ ? tables_->summary() : std::vector<std::string>{};
  }

 private:
  void write_events(bool is_last) {
    const std::vector<Event> events = driver_.take_events(clock_.time(step_), is_last);
    if (tables_) tables_->write_events(events);
  }

  Device& device_;
  Clock clock_;
  Roster roster_;
  std::deque<Model> models_;
  State state_;
  Driver driver_;
  std::deque<Systems> systems_;
  std::optional<Tables> tables_;
  std::size_t stage_ = 0;
  Int64 step_ = 0;
};

}  // namespace

std::unique_ptr<sets::Engine> make_engine(const sets::EngineContext& context) {
  return std::make_unique<EnsembleEngine>(context);
}

}  // namespace sim::ensemble
