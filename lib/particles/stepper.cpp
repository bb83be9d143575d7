#include "particles/stepper.hpp"

#include <fmt/core.h>

#include "particles/detached_part.hpp"
#include "particles/kernels/persistent.hpp"

namespace sim::particles {
namespace {

int detached_parts(const Physics& physics, const Deployment& deployment) {
  int parts = 0;
  for (int part = 0; part < part_count; ++part)
    parts |= physics.has(part) && deployment.postings.at(part) ? 1 << part : 0;
  return parts;
}

}  // namespace

double longest_move(const State& state, const Pairs& pairs) {
  double longest = state.narrowest() / 4;
  for (int axis = 0; axis < state.box.dimensions; ++axis) {
    if (!state.box.periodic.at(axis)) longest = std::min(longest, state.box.size.at(axis) / 2);
  }
  return pairs.exist() ? std::min(longest, pairs.shortest / 2) : longest;
}

Stepper::Stepper(World& world, const Physics& physics, Deployment deployment, double usual_move)
    : world_(world),
      physics_(physics),
      deployment_(std::move(deployment)),
      expected_neighbours_(world.neighbours.forecast.expected_neighbours(physics.pairs, usual_move)),
      spread_(world.state, usual_team_size(), physics.configuration().changes.count() || world.state.is_split),
      model_(physics, world.state.is_double, detached_parts(physics, deployment_)) {
  for (int part = 0; part < part_count; ++part) {
    const std::optional<Posting>& posting = deployment_.postings.at(part);
    if (physics.has(part) && posting) detached_.push_back(std::make_unique<DetachedPart>(*this, part, *posting));
  }
}

Stepper::~Stepper() = default;

int Stepper::usual_team_size() const {
  if (!physics_.pairs.exist()) return 1;
  return expected_neighbours_ > 600 ? 16 : has_long_lists() ? 8 : 4;
}

bool Stepper::loads_deeply() const {
  return has_long_lists() && !physics_.pairs.temperature && !world_.state.is_double;
}

bool Stepper::spreads() const {
  return deployment_.target.backend == Backend::cuda && spread_.is_possible() && detached_.empty() &&
         deployment_.launch.blocks == 0 && deployment_.launch.threads == 0;
}

bool Stepper::has_persistent_kernel() const {
  return spreads() && physics_.integrators.baths.empty() && !model_.varies_in_time();
}

std::string Stepper::team(const Target& target, const LaunchRequest& launch) const {
  if (target.backend == Backend::cpu) return "VectorTeam<Model::Real>";
  const int size = spread_.team_size();
  if (gpu_threads(launch) % warp_size != 0) return fmt::format("LoneThread<Model::Real, {}>", size);
  // How many loads a thread has in flight.
  const int depth = physics_.pairs.temperature ? 2 : loads_deeply() ? 12 : 4;
  return fmt::format("WarpTeam<Model::Real, {}, {}, {}>", size, depth, spreads());
}

Program Stepper::program(const std::string& name, const Target& target, const LaunchRequest& launch) const {
  return {name,
          {"particles/kernels/baths.hpp"},
          fmt::format("{}using Team = particles::{};\n", model_.code(), team(target, launch))};
}

Program Stepper::main_program() const {
  Program all = program("particles", deployment_.target, deployment_.launch);
  const int threads = gpu_threads(deployment_.launch);
  const bool has_baths = !physics_.integrators.baths.empty();
  all.entries.push_back({"closing", "particles::Step<Model, Team, particles::Phase::closing>", threads});
  const int resident = world_.state.is_double ? 512 : loads_deeply() ? 768 : 1024;
  all.entries.push_back({"opening", "particles::Step<Model, Team, particles::Phase::opening>", threads, resident});
  if (!has_baths) {
    all.entries.push_back({"step", "particles::Step<Model, Team, particles::Phase::whole>", threads, resident});
  } else {
    all.entries.push_back({"sum", "particles::SumForBaths<Model, Team>"});
    all.entries.push_back({"fold", "sets::Fold<particles::BathSums<Model::baths>>"});
    all.entries.push_back({"regulate", "particles::Regulate<Model::baths>"});
  }
  for (const int part : term_parts) {
    if (physics_.has(part))
      all.entries.push_back({part_names.at(part), fmt::format("particles::MeasureTerms<Model, Team, {}>", part)});
  }
  return all;
}

Program Stepper::persistent_program() const {
  Program steps = program("persistent", deployment_.target, deployment_.launch);
  steps.headers.emplace_back("particles/kernels/persistent.hpp");
  steps.entries.push_back({"steps", "particles::PersistentSteps<Model, Team>", most_persistent_threads});
  return steps;
}

std::vector<Program> Stepper::programs() const {
  std::vector all{main_program(), world_.sorter.program(deployment_.target.backend)};
  if (has_persistent_kernel()) all.push_back(persistent_program());
  if (physics_.pairs.exist()) all.push_back(world_.neighbours.program(physics_.pairs, deployment_.target.backend));
  for (const auto& part : detached_) {
    if (part->where.target.backend == deployment_.target.backend) all.push_back(part->program());
  }
  return all;
}

LaunchShape Stepper::shape(const Device& device, const Target& target, const LaunchRequest& launch) const {
  const int padded = std::max(world_.state.covered(), slot_group);
  LaunchShape shape{divide_up(padded, gpu_threads(launch)), gpu_threads(launch)};
  if (target.backend == Backend::cpu) {
    // Here a thread stands for a group of slots.
    shape.threads = launch.threads > 0
                        ? launch.threads
                        : std::min(divide_up(shape_for_items(device, padded).threads, slot_group), most_threads);
    shape.blocks = std::min<Int64>(divide_up(padded / slot_group, shape.threads), Int64{8} * device.workers());
  }
  if (launch.blocks > 0) shape.blocks = launch.blocks;
  return shape;
}

LaunchShape Stepper::shape() const {
  LaunchShape usual = shape(world_.state.device, deployment_.target, deployment_.launch);
  if (spreads()) usual.blocks = std::max(divide_up(spread_.threads(), usual.threads), 1);
  return usual;
}

std::vector<sets::Placement> Stepper::placements() const {
  const LaunchShape own = persistent_launch_.value_or(shape());
  std::vector<sets::Placement> all{{"particles", deployment_.target.backend, own}};
  for (int part = 0; part < part_count; ++part) {
    if (!physics_.has(part)) continue;
    all.push_back({part_names.at(part), deployment_.target.backend, own});
    for (const auto& detached : detached_) {
      if (detached->part == part) all.back() = {part_names.at(part), detached->where.target.backend, detached->shape()};
    }
  }
  return all;
}

bool Stepper::can_batch() const {
  return std::ranges::none_of(detached_, [](const auto& part) { return part->is_elsewhere(); });
}

void Stepper::load_kernels() {
  Device& device = world_.state.device;
  kernel("opening");
  if (spreads() && physics_.pairs.exist()) spread_.start_tuning(main_program().code);
  if (!has_persistent_kernel()) return;
  kernels_["steps"] = device.kernel(persistent_program(), "steps");
  arrivals_ = device.allocate(sizeof(UInt32));
}

const Kernel& Stepper::kernel(const std::string& name) {
  if (!kernels_.contains(name)) kernels_[name] = world_.state.device.kernel(main_program(), name);
  return kernels_[name];
}

StepArguments<AnyReal> Stepper::arguments(Int64 step, bool is_staggered) {
  State& state = world_.state;
  if (tables_.data() == nullptr) tables_ = upload_new(state.device, state.as_reals(model_.tables()));
  // A cutoff may be far longer than the particles are wide, so this is as near as steep forces allow without overflow.
  const double closest = physics_.pairs.shortest / (state.is_double ? 1e6 : 100);
  Interactions<AnyReal> interactions{.lists = world_.neighbours.lists(),
                                     .tables = tables_.data<AnyReal>(),
                                     .closest = closest * closest,
                                     .seed = static_cast<UInt32>(physics_.stage().seed()),
                                     .turns = spread_.turns()};
  for (const int part : term_parts) {
    const TermStore& terms = world_.terms.at(part);
    interactions.terms[part] = terms.links.linked();
    interactions.kinds[part] = terms.kinds.data<int>();
    interactions.coefficients[part] = terms.coefficients.data<AnyReal>();
    interactions.term_counts[part] = terms.count;
  }
  const Store<AnyReal> store = state.store();
  const Array<double, 3>& tick = store.geometry.tick;
  return {store,
          interactions,
          {},
          state.energies.data<Record<UInt64>>(),
          step,
          physics_.stage().dt(),
          {tick[0], tick[1], tick[2]},
          world_.neighbours.reach(),
          physics_.pairs.longest,
          world_.neighbours.widest_gap(),
          longest_move(state, physics_.pairs),
          is_staggered};
}

void Stepper::queue_forces(const std::string& name, StepArguments<AnyReal> common) {
  world_.refresh(physics_.pairs.temperature ? Ghosts::motion : Ghosts::positions);
  for (const auto& part : detached_) common.detached[part->part] = part->queue(common);
  kernel(name).queue({shape(), bytes_of(common), model_.numbers(common.step)});
}

void Stepper::queue_closing(Int64 step, bool is_staggered) { queue_forces("closing", arguments(step, is_staggered)); }

void Stepper::queue_step(Int64 step, bool is_staggered, bool is_closed) {
  persistent_launch_.reset();
  StepArguments<AnyReal> common = arguments(step, is_staggered);
  const bool has_baths = !physics_.integrators.baths.empty();
  if (!has_baths && !is_closed) return queue_forces("step", common);
  if (!is_closed) queue_forces("closing", common);
  if (has_baths) queue_baths(common);
  // The opening works in place, so no two threads may have one particle.
  common.interactions.turns = spread_.team_size();
  kernel("opening").queue({shape(), bytes_of(common), model_.numbers(step)});
}

void Stepper::queue_persistent_steps(Int64 step, Int64 steps, bool is_staggered) {
  if (arrivals_.size() == 0) load_kernels();
  const PersistentArguments<AnyReal> all{arguments(step, is_staggered), step + steps, arrivals_.data<UInt32>()};
  persistent_launch_ = spread_.persistent_shape();
  kernel("steps").queue({persistent_launch_.value(), bytes_of(all), model_.numbers(step)});
}

void Stepper::queue_baths(const StepArguments<AnyReal>& common) {
  State& state = world_.state;
  if (state.total == 0) return;
  const Integrators& integrators = physics_.integrators;
  const Int64 fan = state.device.target().backend == Backend::cuda ? 16 : 1024;
  const Int64 width = sums_per_bath * std::ssize(integrators.baths) + 2;
  sets::ReduceArguments last{.items = state.count, .parts = divide_up<Int64>(state.count, fan)};
  if (const std::size_t bytes = (2 * divide_up<Int64>(state.padded, fan) + fan) * width * sizeof(double);
      sums_.size() < bytes) {
    state.device.await();
    sums_ = state.device.allocate(bytes);
  }
  last.out = sums_.data<double>();
  kernel("sum").queue({state.device.shape_for(last.parts), bytes_of(common, last), model_.numbers(common.step)});
  while (last.parts > 2 * fan) {
    last = {last.out, last.out + last.parts * width, last.parts, divide_up(last.parts, 2 * fan)};
    kernel("fold").queue({state.device.shape_for(last.parts), bytes_of(last)});
  }
  if (state.is_split) {
    std::vector<double> sums = download_values<double>(state.device, last.out, last.parts * width);
    for (Int64 i = width; i < std::ssize(sums); ++i) sums[i % width] += sums[i];
    sums.resize(width);
    parallel::sum_each(sums);
    state.device.upload(last.out, std::as_bytes(std::span(sums)));
    last.parts = 1;
  }

  const formula::Context now{.step = static_cast<double>(common.step)};
  RegulateArguments regulate{.status = common.store.status,
                             .parts = last.out,
                             .part_count = last.parts,
                             .step = common.step,
                             .dt = common.dt.wide,
                             .seed = common.interactions.seed};
  if (integrators.pressure) {
    regulate.barostat = {integrators.pressure->evaluate(now), integrators.tau_pressure, state.box.volume(),
                         state.box.dimensions};
  }
  for (int i = 0; i < std::ssize(integrators.baths); ++i) {
    const Integrators::BathFormula& bath = integrators.baths[i];
    regulate.baths[i] = {bath.kind, physics_.freedoms(state.census, count_of(bath.users, state.census)),
                         bath.temperature.evaluate(now), bath.tau};
  }
  kernel("regulate").queue({{}, bytes_of(regulate)});
}

void Stepper::queue_term_measures(int part, Int64 step) {
  const TermStore& terms = world_.terms.at(part);
  if (terms.total() > 0) world_.refresh(Ghosts::positions);
  if (terms.count == 0) return;
  kernel(part_names.at(part))
      .queue({shape_for_items(world_.state.device, terms.count),
              bytes_of(arguments(step, false), terms.members.data(), terms.measures.data()), model_.numbers(step)});
}

void Stepper::send_coefficient(int part, std::size_t place, double value) {
  State& state = world_.state;
  const std::vector<std::byte> bytes = state.as_reals(std::span(&value, 1));
  state.device.upload(world_.terms.at(part).coefficients.data() + place * bytes.size(), bytes);
  for (const auto& detached : detached_) {
    if (detached->part == part && detached->mirror)
      detached->mirror->patch("coefficients", place * bytes.size(), bytes);
  }
}

}  // namespace sim::particles
