#include "particles/engine.hpp"

#include <fmt/core.h>

#include "particles/editors.hpp"
#include "particles/rdf.hpp"

namespace sim::particles {
namespace {

// The least that a particle takes, for refusing a job before its particles are made.
constexpr double least_bytes = 140;

Deployment read_deployment(const sets::EngineContext& context, std::size_t stage) {
  Deployment deployment{context.target, context.launches[stage]};
  for (int part = 0; part < part_count; ++part) {
    const sets::PartRequest request = context.part_request(stage, part_names.at(part));
    const bool is_elsewhere = request.backend && *request.backend != context.target.backend;
    if (!is_elsewhere && request.launch.blocks == 0 && request.launch.threads == 0) continue;
    Device& device = is_elsewhere ? context.other_device(*request.backend) : context.device;
    deployment.postings.at(part) = {&device, is_elsewhere ? Target{*request.backend} : context.target, request.launch};
  }
  return deployment;
}

// Whether any kernel assigns one of these variables.
bool is_edited(const scenario::Stages& stages, const Configuration& configuration,
               const std::vector<std::string>& names) {
  const std::vector<std::string> edited = edited_variables(stages, configuration);
  return std::ranges::find_first_of(edited, names) != edited.end();
}

// Species and fields are always in double.
bool edits_reals(const scenario::Stages& stages, const Configuration& configuration) {
  const auto is_part_edited = [&](int part) { return !edited_variables(stages, configuration, part).empty(); };
  return is_edited(stages, configuration, {"x", "y", "z", "vx", "vy", "vz", "mass", "radius", "charge"}) ||
         std::ranges::any_of(term_parts, is_part_edited);
}

}  // namespace

ParticleEngine::ParticleEngine(const sets::EngineContext& context)
    : creation_(create(context.stages, [&](double particles) { context.reserve(particles * least_bytes); })),
      properties_(context.stages, configuration()),
      physics_(read_physics(context.stages)),
      paces_(estimate_paces(physics_, properties_)),
      precision_(choose_precision(physics_, paces_, edits_reals(context.stages, configuration()))),
      world_{State(context.device, configuration(), properties_, precision_.is_double)},
      viewpoint_{world_, [this](int part) { measure(part); }},
      steppers_(physics_.size()) {
  for (std::size_t stage = 0; stage < physics_.size(); ++stage) {
    deploy(stage, read_deployment(context, stage));
    elements_.emplace_back(viewpoint_, physics_[stage], properties_, stage);
  }
  field_start_.emplace(properties_, *elements_.front().sets().front().elements, context.stages.front());
  life_.emplace(viewpoint_, properties_, physics_, elements_);
}

std::deque<Physics> ParticleEngine::read_physics(const scenario::Stages& stages) {
  std::deque<Physics> all;
  const bool is_pushed =
      is_edited(stages, configuration(), {"vx", "vy", "vz"}) || stages.front()["particles"]["coupling"].is_given();
  for (const scenario::Stage& stage : stages)
    all.emplace_back(stage, all.size(), configuration(), properties_, is_pushed);
  for (const int part : term_parts) {
    if (edited_variables(stages, configuration(), part).empty()) continue;
    for (Physics& physics : all) physics.make_editable(part);
  }
  std::vector<bool> is_fixed;
  for (const Integrators::OfType& type : all.front().integrators.types)
    is_fixed.push_back(type.mobility == Mobility::fixed);
  add_heat(creation_, properties_, is_fixed, all.front().freedoms(configuration().census, 1), stages.front().seed());
  return all;
}

void ParticleEngine::deploy(std::size_t stage, const Deployment& deployment) {
  is_measured_ = {};
  steppers_[stage] = std::make_unique<Stepper>(world_, physics_[stage], deployment, paces_[stage].fastest);
}

Program ParticleEngine::origins_program() const {
  return {"origins",
          {"particles/kernels/elements.hpp", "particles/kernels/sort.hpp"},
          "",
          {{"mark", fmt::format("particles::ForEach<particles::MarkOrigins<{}>>", world_.state.real_name())}}};
}

std::vector<Program> ParticleEngine::programs() const {
  std::vector all = life_->programs();
  if (viewpoint_.marks_origins) all.push_back(origins_program());
  for (const auto& stepper : steppers_) all.append_range(stepper->programs());
  return all;
}

sets::TablePlan ParticleEngine::table(std::size_t stage, const scenario::Setting& settings) {
  return radial_distribution(world_, physics_[stage], settings);
}

std::unique_ptr<sets::Editor> ParticleEngine::editor(std::size_t stage, const sets::KernelSettings& kernel,
                                                     const std::vector<sets::Set>& sets) {
  const std::optional<int> part = elements_[stage].part_of(*sets.front().elements);
  if (!part) return nullptr;
  if (part == pair_part) return std::make_unique<ParticleEditor>(*this, physics_[stage], kernel.every);
  return std::make_unique<TermEditor>(*this, physics_[stage], *part, sets);
}

void ParticleEngine::start() {
  properties_.user_fields.allocate(world_.state.device);
  field_start_->fill(world_.state.device, configuration());
  world_.state.start();
  viewpoint_.start(configuration());
  for (const int part : term_parts) {
    if (!world_.state.is_split) world_.terms.at(part) = TermStore(world_.state, part, configuration().terms.at(part));
  }
  life_->start();
  // The lists can then have this memory. A fluid beside the particles still asks where they began.
  for (std::vector<Point>* made : {&creation_.configuration.positions, &creation_.configuration.velocities}) {
    if (!physics_.front().stage()["lattice"].is_given()) *made = std::vector<Point>();
  }
  begin_stage(0);
}

void ParticleEngine::begin_stage(std::size_t stage) {
  State& state = world_.state;
  if (stage > 0) {
    settle();
    state.reset_baths();
    state.set_properties(stage);
  }
  const Physics& earlier = physics_[std::exchange(stage_, stage)];
  const Physics& physics = physics_[stage];
  for (const int part : term_parts)
    send_coefficients(part, stage > 0 && physics.bonded(part).is_editable() ? &earlier.bonded(part) : nullptr);
  const bool has_fixed_exclusions = physics.pairs.excludes() && !configuration().changes.any() && !state.is_split;
  world_.neighbours.begin_stage(
      physics.pairs, paces_[stage].fastest,
      has_fixed_exclusions ? exclusions(state, configuration(), physics.pairs.excluded_up_to) : LinkTable());
  life_->begin_stage(stage);
  world_.rebuild();
  if (viewpoint_.marks_origins) {
    state.device.kernel(origins_program(), "mark")
        .queue({shape_for_items(state.device, state.count), bytes_of(viewpoint_.particles())});
  }
  stepper().load_kernels();
  state.device.await();
}

void ParticleEngine::keep(io::StateArchive& archive) {
  life_->keep(archive);
  archive.value("settled at", settled_at_);
  world_.neighbours.keep(archive, world_.links());
  if (archive.is_restoring()) is_measured_ = {};
}

void ParticleEngine::send_coefficients(int part, const Bonded* earlier) {
  State& state = world_.state;
  TermStore& terms = world_.terms.at(part);
  const Bonded& bonded = physics_[stage_].bonded(part);
  const std::vector<int> kinds = terms.download_kinds(state.device);
  std::vector<double> values = bonded.column_values(kinds, terms.download_labels(state.device));
  if (earlier != nullptr)
    bonded.keep_edits(values, kinds, *earlier,
                      state.download_reals(terms.coefficients.data(), earlier->columns() * kinds.size()));
  terms.coefficients = upload_new(state.device, state.as_reals(values));
  terms.columns = bonded.columns();
}

std::unique_ptr<sets::Engine> make_engine(const sets::EngineContext& context) {
  return std::make_unique<ParticleEngine>(context);
}

sets::StepLimit largest_step(const scenario::Stages& stages) {
  const scenario::Stage& first = stages.front();
  if (first["time"]["steps"].is_given() && first["time"]["steps"].number(first.constants()) == 0)
    return {1e-9, "no step is taken"};
  first["time"]["dt"].fail("is missing; particles need a time step, as in 'time: {dt: 0.005, steps: 1000}'");
}

}  // namespace sim::particles
