#include "particles/engine.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/text.hpp"
#include "particles/editors.hpp"
#include "particles/fault.hpp"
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

std::string describe_idle_pairs(const std::deque<Physics>& stages) {
  const std::vector<std::string>& names = stages.front().configuration().type_names;
  std::vector<std::string> idle;
  for (std::size_t first = 0; first < names.size(); ++first) {
    for (std::size_t second = first; second < names.size(); ++second) {
      const auto lacks_entry = [&](const Physics& physics) {
        return physics.pairs.cutoffs[first * names.size() + second] == 0;
      };
      if (std::ranges::any_of(stages, lacks_entry)) idle.push_back(names[first] + "-" + names[second]);
    }
  }
  constexpr std::size_t most_listed = 12;
  if (idle.size() > most_listed) {
    idle[most_listed - 1] = fmt::format("{} more", idle.size() - most_listed + 1);
    idle.resize(most_listed);
  }
  return idle.empty() ? ""
                      : fmt::format("; {} have no entry{}, and do not interact", join(idle),
                                    stages.size() > 1 ? " in some stage" : "");
}

// Whether any kernel assigns one of these variables.
bool is_edited(const scenario::Stages& stages, const Configuration& configuration,
               const std::vector<std::string>& names) {
  const std::vector<std::string> edited = edited_variables(stages, configuration);
  return std::ranges::find_first_of(edited, names) != edited.end();
}

}  // namespace

ParticleEngine::ParticleEngine(const sets::EngineContext& context)
    : creation_(create(context.stages, [&](double particles) { context.reserve(particles * least_bytes); })),
      properties_(context.stages, configuration()),
      physics_(read_physics(context.stages)),
      paces_(estimate_paces(physics_, properties_)),
      precision_(choose_precision(physics_, paces_,
                                  is_edited(context.stages, configuration(), {"x", "y", "z", "vx", "vy", "vz"}))),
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

std::vector<sets::Fact> ParticleEngine::facts() const {
  std::string counts = std::to_string(size());
  for (const int part : term_parts) {
    if (const int terms = configuration().terms.at(part).total(); terms > 0)
      counts += fmt::format(", with {} {}", terms, part_names.at(part));
  }
  const scenario::Box& box = *configuration().box;
  const double cutoff = std::ranges::max_element(physics_, {}, [](const Physics& physics) {
                          return physics.pairs.force_range;
                        })->pairs.force_range;
  if (const Domain* domain = world_.neighbours.domain)
    counts += fmt::format(", in {} domains", domain->cuts.describe());
  return {{"particles", counts},
          {"box", fmt::format("{:.8g}", fmt::join(std::span(box.size).first(box.dimensions), " x "))},
          {"pairs", (cutoff > 0 ? fmt::format("up to {:.6g} apart", cutoff) : "none") + describe_idle_pairs(physics_)},
          {"precision", fmt::format("{} ({})", precision_.is_double ? "double" : "single", precision_.reason)}};
}

std::vector<std::string> ParticleEngine::summary() const {
  if (world_.neighbours.domain == nullptr) return {};
  return {world_.neighbours.domain->summary()};
}

double ParticleEngine::memory() const {
  const State& state = world_.state;
  double lists = 0;
  double cutoff = 0;
  for (std::size_t stage = 0; stage < physics_.size(); ++stage) {
    const Pairs& pairs = physics_[stage].pairs;
    cutoff = std::max(cutoff, pairs.longest);
    lists = std::max(lists, world_.neighbours.memory(pairs, paces_[stage].fastest) +
                                LinkTable::memory(state, pairs.excluded_up_to * state.count));
  }
  double bytes = state.memory() + world_.sorter.memory() + properties_.user_fields.memory();
  for (const int part : term_parts) bytes += TermStore::memory(state, part, configuration().terms.at(part));
  constexpr double usual_reach = 1.3;  // in cutoffs
  if (const Domain* domain = world_.neighbours.domain) bytes *= domain->cuts.swelling(usual_reach * cutoff);
  return bytes + lists +
         static_cast<double>(state.count) * ((viewpoint_.marks_origins ? 3 * sizeof(double) : 0) +
                                             (configuration().chain_count > 0 ? 2 * sizeof(int) : 0));
}

Program ParticleEngine::origins_program() const {
  return {"origins",
          {"particles/kernels/elements.hpp", "particles/kernels/sort.hpp"},
          "",
          {{"mark", fmt::format("particles::ForEach<particles::MarkOrigins<{}>>", world_.state.real_name())}}};
}

std::vector<Program> ParticleEngine::programs() const {
  std::vector all{world_.sorter.program()};
  if (viewpoint_.marks_origins) all.push_back(origins_program());
  std::ranges::move(life_->programs(), std::back_inserter(all));
  for (const auto& stepper : steppers_) std::ranges::move(stepper->programs(), std::back_inserter(all));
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

void ParticleEngine::change_population() {
  if (has_inertia()) settle();
  is_measured_ = {};
  life_->respond(false);
}

void ParticleEngine::settle() {
  if (world_.state.step > settled_at_) {
    measure(pair_part);
    adopt_level_velocities();
  }
  is_measured_ = {};
}

void ParticleEngine::adopt_level_velocities() {
  std::swap(world_.state.velocities, world_.state.next_velocities);
  settled_at_ = world_.state.step;
  is_measured_ = {};
}

double ParticleEngine::advance(Int64 steps, bool /*observed*/) {
  double updates = 0;
  for (const Int64 end = world_.state.step + steps; world_.state.step < end;) updates += run_batch(end);
  world_.state.device.await();
  return updates;
}

// Queues the steps that the lists should last for, and returns how many that is.
Int64 ParticleEngine::queue_batch(Int64 end) {
  constexpr Int64 longest_batch = 500;
  State& state = world_.state;
  // A medium changes the velocities before each step.
  bool is_closed = std::exchange(is_measured_, {})[pair_part] && medium_ == nullptr;
  if (stepper().can_persist() && life_->is_idle() && medium_ == nullptr) {
    const Int64 steps = std::min(end - state.step, longest_batch);
    stepper().queue_persistent_steps(state.step, steps, state.step > settled_at_);
    if (steps % 2 != 0) state.flip();
    return steps;
  }
  const Int64 queued = stepper().can_batch() && life_->can_batch()
                           ? std::min({end - state.step, world_.neighbours.steps_left(), longest_batch})
                           : 1;
  for (Int64 step = state.step; step < state.step + queued; ++step) {
    life_->queue_before_step(step);
    if (medium_ != nullptr) medium_->before_step(step);
    stepper().queue_step(step, step > settled_at_, std::exchange(is_closed, false));
    state.flip();
    if (medium_ != nullptr) medium_->after_step(step);
    life_->queue_after_step(step, stepper());
  }
  return queued;
}

double ParticleEngine::run_batch(Int64 end) {
  State& state = world_.state;
  Int64 queued = 0;
  Int64 taken = 0;
  stepper().spread().tune(end - state.step, [&](Int64 most) {
    queued = queue_batch(state.step + most);
    state.fetch_status();
    taken = std::min(queued, state.status.halt - state.step) - (state.status.lost != 0 ? 1 : 0);
    return taken;
  });
  if ((queued - taken) % 2 != 0) state.flip();
  state.step += taken;
  if (state.status.lost != 0) report_loss(true);
  const double updates = static_cast<double>(taken) * state.total;
  if (state.status.halt == never || !world_.neighbours.grow_if_short()) life_->respond(taken > 0);
  return updates;
}

bool ParticleEngine::close_step() {
  State& state = world_.state;
  do {
    stepper().queue_closing(state.step, state.step > settled_at_);
    state.fetch_status();
  } while (world_.neighbours.grow_if_short());
  return state.status.lost == 0;
}

void ParticleEngine::measure(int part) {
  if (std::exchange(is_measured_.at(part), true)) return;
  if (part != pair_part) return stepper().queue_term_measures(part, world_.state.step);
  if (!close_step()) report_loss(false);
}

void ParticleEngine::report_loss(bool after_step) {
  State& state = world_.state;
  const std::vector<Int64> ids = state.download_ids();
  const auto row = static_cast<int>(std::ranges::find(ids, static_cast<UInt32>(state.status.lost) - 1) - ids.begin());
  const bool is_own = row < state.count;
  const std::optional<int> face = after_step && is_own ? face_crossed(world_, physics_[stage_], row) : std::nullopt;
  state.status.halt = never;
  state.send_status();
  close_step();
  for (const int part : term_parts) measure(part);
  world_.refresh(Ghosts::fields);
  const std::string own = is_own ? explain_loss(world_, physics_[stage_], row, face) : "";
  const std::vector<char> text = parallel::concatenate(std::vector(own.begin(), own.end()));
  throw RunError({text.begin(), text.end()});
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
