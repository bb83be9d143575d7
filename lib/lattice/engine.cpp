#include "lattice/engine.hpp"

#include "lattice/absorber.hpp"
#include "lattice/editor.hpp"
#include "lattice/host.hpp"
#include "lattice/loads.hpp"
#include "lattice/mass_keeper.hpp"
#include "lattice/start.hpp"
#include "lattice/stream.hpp"
#include "lattice/watch.hpp"

namespace sim::lattice {
namespace {

State empty_state(Device& device, const Plan& plan) {
  const Method& method = plan.method();
  Geometry geometry(device, method.grid, plan.models().front().physics(), method.directions);
  Halos halos(device, method.grid, geometry.program());
  return {std::move(geometry), std::move(halos)};
}

class LatticeEngine : public sets::Engine {
 public:
  explicit LatticeEngine(const sets::EngineContext& context)
      : device_(context.device),
        stages_(context.stages),
        plan_(context),
        state_(empty_state(device_, plan_)),
        fields_(stages_.front()["lattice"]["fields"], cells_with_user_fields(grid()).count(), true,
                {"velocity", "mask", "solid"}),
        watch_(plan_, context),
        keeps_mass_(MassKeeper::suits(plan_.models().front())) {
    plan_.decide(context, state_);
    const Expression leaked =
        keeps_mass_
            ? Expression::uniform([this](const formula::Context&) { return MassKeeper::leaked(state_, statistics()); })
            : 0;
    for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
      const Model& model = plan_.models()[stage];
      steppers_.emplace_back(model, device_, context.target, context.launches[stage],
                             stages_[stage]["lattice"]["steps_per_sweep"], state_.geometry);
      loads_.emplace_back(cells_.emplace_back(model, state_, fields_, leaked), state_.geometry);
    }
    start_.emplace(steppers_.front().kernels(), stages_.front()["lattice"]["initial"]["from"]);
    if (!fields_.names().empty()) {
      with_fields_.emplace(cells_.front(), grid().every_cell(), cells_with_user_fields(grid()));
      field_start_.emplace(fields_, *with_fields_, stages_.front()["lattice"]["fields"], stages_.front());
    }
    if (std::ranges::all_of(plan_.models(),
                            [&](const Model& model) { return Absorber::suits(model.physics(), grid()); }))
      absorber_.emplace(plan_.models().front().physics(), grid());
    for (const scenario::Setting& stream : stages_.front()["output"]["streams"].items())
      streams_.emplace_back(stream, context, cells_);
  }

  [[nodiscard]] std::vector<sets::Fact> facts() const override { return plan_.facts(state_.geometry); }
  [[nodiscard]] Int64 size() const override { return grid().cells(); }
  [[nodiscard]] std::vector<sets::Placement> placements(std::size_t stage) const override {
    return {{"lattice", device_.target().backend, steppers_[stage].launch_shape()}};
  }
  [[nodiscard]] std::vector<sets::Set> sets(std::size_t stage) const override { return cells_[stage].sets(); }

  [[nodiscard]] double memory() const override {
    double bytes = plan_.memory(state_.geometry) + fields_.memory();
    for (const Stream& stream : streams_) bytes += stream.memory();
    return bytes;
  }

  [[nodiscard]] std::vector<Program> programs() const override {
    std::vector<Program> all{state_.geometry.program(), start_->program()};
    if (field_start_) all.push_back(field_start_->program());
    for (const Stepper& stepper : steppers_) all.append_range(stepper.programs());
    for (const Stream& stream : streams_) all.append_range(stream.programs());
    return all;
  }

  [[nodiscard]] std::vector<sets::SnapshotPlan> snapshots(std::size_t stage) const override {
    const scenario::Setting output = stages_[stage]["output"];
    const Picture whole = cells_[stage].picture(output["save"]);
    std::vector<sets::SnapshotPlan> all{{io::vtk_image_format("lattice", whole.image), &cells_[stage], whole.terms}};
    for (const scenario::Setting& stream : output["streams"].items())
      all.push_back(streams_[all.size() - 1].plan(stage, stream));
    return all;
  }

  void define_observables(std::size_t stage, formula::Scope& scope, sets::Measurements& measurements) override {
    const std::string meaning = "the lattice's observable";
    const auto define = [&](const std::string& name, const std::function<double()>& value) {
      scope.define("lattice." + name, meaning,
                   Expression::uniform([value](const formula::Context&) { return value(); }));
    };
    const double fluid_cells = state_.geometry.passages().fluid_cells;
    const auto all_cells = static_cast<double>(size());
    const double mass = units().mass(grid().dimensions());
    const double velocity = units().velocity();
    define("mass", [=, this] { return (fluid_cells + excess_mass()) * mass; });
    define("kinetic_energy", [=, this] { return statistics().kinetic_energy * mass * velocity * velocity; });
    define("max_speed", [=, this] { return statistics().top_speed * velocity; });
    define("porosity", [=] { return fluid_cells / all_cells; });

    const Cells& cells = cells_[stage];
    for (int axis = 0; axis < 3; ++axis) {
      const auto mean = [&, axis, all_cells](const Position&) {
        return measurements.reduce("sum", cells, cells.velocity(axis), cells.sets().front().membership) / all_cells;
      };
      scope.define(std::string("lattice.superficial_velocity_") + scenario::axis_names.at(axis), {meaning, mean});
    }
    loads_[stage].define(scope, measurements);
  }

  std::unique_ptr<sets::Editor> editor(std::size_t stage, const sets::KernelSettings& /*kernel*/,
                                       const std::vector<sets::Set>& sets) override {
    has_kernels_ = true;
    // The mass that a kernel adds is not a leak.
    const auto count_mass = [this](bool changes_mass, double sign) {
      if (changes_mass && keeps_mass_) state_.first_excess_mass += sign * statistics().excess_mass;
    };
    const auto after = [this, count_mass](bool changes_mass) {
      steppers_[stage_].refresh_halo(state_);
      statistics_.reset();
      count_mass(changes_mass, 1);
    };
    return make_editor(
        cells_[stage], fields_, sets,
        {[this] { refresh_for_kernels(); }, [count_mass](bool changes_mass) { count_mass(changes_mass, -1); }, after});
  }

  void start() override {
    state_.present = Field(device_, plan_.method().state_shape());
    state_.tally = device_.allocate(sizeof(Tally));
    begin_stage(0);
    start_->fill(state_);
    fields_.allocate(device_);
    state_.halos.refresh(CellArray::of(state_.present), grid().halo_layers);
    if (field_start_) field_start_->fill(device_);
    do_what_is_due();
  }

  void begin_stage(std::size_t stage) override {
    stage_ = stage;
    statistics_.reset();
    watch_.begin_stage(state_.step);
    state_.geometry.write_words(plan_.models()[stage]);
    steppers_[stage].prepare(state_);
    steppers_[stage].refresh_halo(state_);
  }

  double advance(Int64 steps, bool observed) override {
    const Int64 last = state_.step + steps;
    if (has_kernels_) kernels_step_ = last;
    if (observed && loads_[stage_].look_back()) {
      march_to(last - 1, false);
      loads_[stage_].remember(last - 1);
    }
    march_to(last, observed);
    return static_cast<double>(steps) * static_cast<double>(size());
  }

  void after_kernels() override {
    if (has_kernels_) sample_streams();
  }

  void check() override {
    watch_.check_speed(statistics().top_speed, state_, steppers_[stage_]);
    watch_.check_smoothness(statistics().top_speed, state_, steppers_[stage_]);
  }

  void keep(io::StateArchive& archive) override {
    archive.require("collision", name_of(plan_.method().automatic_collision));
    archive.require("equilibrium", plan_.method().is_incompressible ? "incompressible" : "compressible");
    archive.field("lattice", device_, state_.present, grid().size);
    const FieldRange own = grid().own_cells();
    const FieldRange held = cells_with_user_fields(grid());
    for (std::size_t i = 0; i < fields_.names().size(); ++i) {
      archive.cells("field " + fields_.names()[i], device_, fields_.column(i), held.extent, sizeof(double),
                    {grid().size, held.first, shifted(own.first, reversed(held.first)), own.extent});
    }
    archive.value("step", state_.step);
    archive.value("outlet surge", state_.outlet_surge);
    archive.value("lasting outflow", state_.lasting_outflow);
    archive.value("first excess mass", state_.first_excess_mass);
    archive.value("statistics", statistics_);
    watch_.keep(archive);
    loads_[stage_].keep(archive);
    for (Stream& stream : streams_) stream.keep(archive);
  }

  void open_to(Host& host) {
    host.state = &state_;
    for (const Stepper& stepper : steppers_) host.kernels.push_back(&stepper.kernels());
  }

 private:
  [[nodiscard]] const Grid& grid() const { return plan_.method().grid; }
  [[nodiscard]] const Units& units() const { return plan_.method().units; }

  void refresh_for_kernels() {
    state_.halos.refresh(CellArray::of(state_.present), kernel_layers);
    if (fields_.names().empty()) return;
    state_.halos.refresh(array_of(fields_, fields_.column(0), grid()), formula::halo);
  }

  void march_to(Int64 last, bool observed) {
    while (state_.step < last) {
      Int64 end = last;
      if (absorber_) end = std::min(end, round_up(state_.step + 1, absorber_->period()));
      if (keeps_mass_) end = std::min(end, round_up(state_.step + 1, MassKeeper::period));
      for (const Stream& stream : streams_) end = std::min(end, stream.next_sample(state_.step));
      // Where there are only the user's fields, a step changes nothing.
      if (!plan_.method().flows && plan_.method().scalar_offsets.empty() && !plan_.method().has_guest) {
        state_.step = end;
        do_what_is_due();
        continue;
      }
      const Report report = steppers_[stage_].advance(state_, end - state_.step, observed && end == last);
      watch_.reject_fault(report);
      statistics_ = observed && end == last ? std::optional(report) : std::nullopt;
      do_what_is_due();
    }
  }

  void do_what_is_due() {
    if (absorber_ && state_.step % absorber_->period() == 0) absorber_->update(state_, steppers_[stage_]);
    if (keeps_mass_ && state_.step % MassKeeper::period == 0 &&
        MassKeeper::update(state_, statistics(), steppers_[stage_]))
      statistics_.reset();
    if (state_.step != kernels_step_) sample_streams();
  }

  void sample_streams() {
    for (Stream& stream : streams_) stream.sample_if_due(stage_, state_.step);
  }

  double excess_mass() {
    return plan_.method().is_incompressible ? 0 : keeps_mass_ ? state_.first_excess_mass : statistics().excess_mass;
  }

  const Report& statistics() {
    if (!statistics_) statistics_ = steppers_[stage_].measure(state_);
    watch_.reject_fault(*statistics_);
    return *statistics_;
  }

  Device& device_;
  const scenario::Stages& stages_;
  Plan plan_;
  State state_;
  sets::UserFields fields_;
  Watch watch_;
  bool keeps_mass_;
  std::deque<Stepper> steppers_;
  std::deque<Cells> cells_;
  std::deque<Loads> loads_;
  std::deque<Stream> streams_;
  std::optional<Start> start_;
  std::optional<Cells> with_fields_;
  std::optional<sets::FieldStart> field_start_;
  std::optional<Absorber> absorber_;
  std::size_t stage_ = 0;
  bool has_kernels_ = false;
  Int64 kernels_step_ = -1;  // averages wait for the kernels that follow this step
  std::optional<Report> statistics_;
};

}  // namespace

Host make_host(const sets::EngineContext& context) {
  auto engine = std::make_unique<LatticeEngine>(context);
  Host host{};
  engine->open_to(host);
  host.engine = std::move(engine);
  return host;
}

std::unique_ptr<sets::Engine> make_engine(const sets::EngineContext& context) {
  return std::make_unique<LatticeEngine>(context);
}

}  // namespace sim::lattice
