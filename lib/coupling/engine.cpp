#include "coupling/engine.hpp"

#include <fmt/core.h>

#include "coupling/exchange.hpp"
#include "coupling/membranes.hpp"
#include "coupling/sides.hpp"
#include "lattice/choices.hpp"
#include "sets/editor.hpp"
#include "sets/group.hpp"

namespace sim::coupling {
namespace {

sets::EngineContext context_with(const sets::EngineContext& whole, const scenario::Stages& stages, int substeps) {
  return {stages,        whole.most_steps * substeps, whole.device,      whole.target, whole.launches,
          whole.reserve, whole.part_request,          whole.other_device};
}

sets::EngineContext particles_context(const sets::EngineContext& whole, const Sides& sides) {
  sets::EngineContext context = context_with(whole, sides.particles, sides.substeps);
  for (std::size_t stage = 0; stage < sides.fluid.size(); ++stage) {
    const scenario::Setting compute = sides.fluid[stage]["compute"];
    const sets::PartRequest own = whole.part_request(stage, "particles");
    if (own.backend && own.backend != whole.target.backend)
      compute["particles"]["backend"].fail("must be the lattice's, since the two share memory; use compute.backend");
    LaunchRequest& launch = context.launches[stage];
    if (own.launch.blocks > 0 || compute["lattice"]["blocks"].is_given()) launch.blocks = own.launch.blocks;
    if (own.launch.threads > 0 || compute["lattice"]["threads"].is_given()) launch.threads = own.launch.threads;
  }
  return context;
}

// The lattice leads. Within its steps it has the particles take theirs, and they queue its sweeps among their own
// kernels, so that a whole batch goes to the device with no wait.
class CoupledEngine : public sets::Group, lattice::Guest, particles::Medium {
 public:
  CoupledEngine(const sets::EngineContext& context, const scenario::Option& schema)
      : sides_(context.stages, schema),
        fluid_(sides_.fluid.empty() ? lattice::Host{} : lattice::make_host(context_with(context, sides_.fluid, 1))),
        particles_(particles_context(context, sides_)),
        immersion_(particles_, *this) {
    if (fluid_.engine) {
      members_.push_back(fluid_.engine.get());
      fluid_.state->guest = this;
      exchange_.emplace(fluid_, immersion_, sides_.substeps, context.target.backend);
    }
    members_.push_back(&particles_);
    if (has_membranes(context.stages.front())) membranes_.emplace(immersion_);
    reject_edits(context.stages.front());
  }

  [[nodiscard]] std::optional<double> particle_share() const {
    if (!exchange_) return std::nullopt;
    return particle_updates_ / std::max(static_cast<double>(fluid_.state->step) * static_cast<double>(size()), 1.0);
  }

  [[nodiscard]] std::vector<sets::Fact> facts() const override {
    std::vector<sets::Fact> all = exchange_ ? fluid_.engine->facts() : std::vector<sets::Fact>{};
    for (sets::Fact& fact : particles_.facts()) {
      if (exchange_ && fact.label == "precision") fact.label = "positions";
      all.push_back(fact);
    }
    if (exchange_) all.push_back({"coupling", exchange_->describe()});
    if (membranes_) all.push_back({"membranes", membranes_->describe()});
    return all;
  }

  [[nodiscard]] double memory() const override {
    return Group::memory() + (exchange_ ? exchange_->memory() : 0) + (membranes_ ? membranes_->memory() : 0);
  }

  [[nodiscard]] std::vector<Program> programs() const override {
    std::vector<Program> all = Group::programs();
    if (exchange_) all.append_range(exchange_->programs());
    if (membranes_) all.push_back(membranes_->program());
    return all;
  }

  sets::TablePlan table(std::size_t stage, const scenario::Setting& settings) override {
    return particles_.table(stage, settings);
  }

  std::unique_ptr<sets::Editor> editor(std::size_t stage, const sets::KernelSettings& kernel,
                                       const std::vector<sets::Set>& sets) override {
    const bool is_of_cells = exchange_ && sets.front().elements == fluid_.engine->sets(stage).front().elements;
    return (is_of_cells ? *fluid_.engine : particles_).editor(stage, kernel, sets);
  }

  void start() override {
    if (membranes_) membranes_->start();
    Group::start();
    if (exchange_) exchange_->start();
    refresh_membranes();
  }

  void begin_stage(std::size_t stage) override {
    sides_.begin_stage(stage);
    Group::begin_stage(stage);
    if (exchange_) exchange_->begin_stage(stage);
  }

  double advance(Int64 steps, bool observed) override { return members_.front()->advance(steps, observed); }

  void after_kernels() override {
    Group::after_kernels();
    if (moves_by_kernels_) refresh_membranes();
  }

  void keep(io::StateArchive& archive) override {
    Group::keep(archive);
    archive.value("particle updates", particle_updates_);
    if (exchange_) exchange_->keep(archive);
  }

 private:
  void march(Int64 end, const QueueStep& queue_step) override {
    queue_fluid_step_ = &queue_step;
    last_step_ = end * sides_.substeps - 1;
    particle_updates_ += particles_.advance((end - fluid_.state->step) * sides_.substeps, false);
    fluid_.state->take_back_to(end);
    exchange_->reject_escapes();
  }

  void before_step(std::int64_t step) override {
    if (!exchange_) return;
    const lattice::Gate gate = gate_at(immersion_.state(), step);
    fluid_.state->take_back_to(step / sides_.substeps);
    exchange_->before_step(gate);
    if ((step + 1) % sides_.substeps == 0) (*queue_fluid_step_)(gate);
  }

  void after_step(std::int64_t step) override {
    const lattice::Gate gate = gate_at(immersion_.state(), step);
    if (exchange_) exchange_->after_step(gate, step == last_step_);
    if (membranes_) membranes_->queue(gate);
  }

  void refresh_membranes() const {
    if (membranes_) membranes_->queue(gate_at(immersion_.state(), -1));
  }

  void reject_edits(const scenario::Stage& first) {
    std::vector<std::string> given = scalar_names(first);
    if (membranes_) given.append_range(membrane_fields);
    if (particles::are_carried(first)) given.insert(given.end(), {"vx", "vy", "vz"});
    for (const std::string& name : particles::edited_variables(sides_.particles, immersion_.creation().configuration)) {
      moves_by_kernels_ |= std::ranges::contains(scenario::axis_names, name);
      if (!std::ranges::contains(given, name)) continue;
      first["kernels"].fail(fmt::format(
          "assign '{}' of the particles, which the lattice or a membrane sets. To change a scalar, use 'secrete'.",
          name));
    }
    for (const scenario::Stage& stage : sides_.particles) {
      if (const scenario::Setting pressure = stage["particles"]["integrator"]["pressure"]; pressure.is_given())
        pressure.fail("would change the box, which a lattice or a membrane needs to be fixed");
    }
  }

  Sides sides_;
  lattice::Host fluid_;
  particles::ParticleEngine particles_;
  particles::Immersion immersion_;
  std::optional<Exchange> exchange_;
  std::optional<Membranes> membranes_;
  const QueueStep* queue_fluid_step_ = nullptr;
  Int64 last_step_ = 0;  // of the particles, in this march
  double particle_updates_ = 0;
  bool moves_by_kernels_ = false;
};

}  // namespace

std::unique_ptr<sets::Engine> make_engine(const sets::EngineContext& context, const scenario::Option& schema) {
  return std::make_unique<CoupledEngine>(context, schema);
}

bool is_needed(const scenario::Stage& stage) {
  return stage["particles"].is_given() && (stage["lattice"].is_given() || has_membranes(stage));
}

sets::StepLimit largest_step(const scenario::Stages& stages, const scenario::Option& schema) {
  scenario::Stages fluid;
  for (const scenario::Stage& stage : stages) fluid.emplace_back(fluid_tree(stage, stages.front()), schema);
  return lattice::largest_step(fluid);
}

std::optional<double> particle_share(const sets::Engine& engine) {
  const auto* coupled = dynamic_cast<const CoupledEngine*>(&engine);
  return coupled != nullptr ? coupled->particle_share() : std::nullopt;
}

}  // namespace sim::coupling
