#include "particles/life.hpp"

#include <fmt/core.h>

namespace sim::particles {

Life::Life(Viewpoint& viewpoint, Properties& properties, const std::deque<Physics>& physics,
           const std::deque<StageElements>& elements)
    : world_(viewpoint.world),
      changes_(physics.front().configuration().changes),
      physics_(physics),
      species_(properties.species_count),
      bulk_(world_.state),
      population_(viewpoint, properties, physics.front().configuration(), bulk_),
      rewiring_(world_, physics.front().configuration(), bulk_) {
  if (world_.state.is_split) {
    domain_.emplace(world_, physics.front(), bulk_, population_, rewiring_);
    split_changes_.emplace(world_, bulk_, population_, rewiring_, domain_->terms);
  }
  for (std::size_t stage = 0; stage < physics.size(); ++stage)
    laws_.emplace_back(viewpoint, physics[stage], properties, elements[stage], stage);
}

std::vector<Program> Life::programs() const {
  std::vector<Program> all;
  if (changes_.any() || domain_) all.push_back(bulk_.chores.program());
  for (const Laws& laws : laws_) {
    if (laws.program() != nullptr) all.push_back(*laws.program());
  }
  return all;
}

bool Life::can_batch() const {
  const Laws& laws = laws_[stage_];
  // Fluxes are given the size of the box from the host.
  return !domain_ && laws.mortal_parts().empty() && laws.forming_rules() == 0 &&
         !(laws.has_flows() && physics().integrators.pressure);
}

void Life::start() {
  if (changes_.any() || domain_) bulk_.chores.load();
  if (changes_.count() || domain_) population_.start();
  rewiring_.start();
  if (domain_) domain_->terms.start(physics());
}

void Life::begin_stage(std::size_t stage) {
  stage_ = stage;
  laws_[stage].load();
  if (domain_) domain_->begin_stage(physics());
  if (excludes()) rewiring_.list_exclusions(physics().pairs.excluded_up_to);
}

void Life::queue_before_step(Int64 step) {
  if (!laws_[stage_].has_flows()) return;
  const State& state = world_.state;
  if (const std::size_t bytes = species_ * state.padded * sizeof(double); next_amounts_.size() < bytes) {
    state.device.await();
    next_amounts_ = state.device.allocate(bytes);
  }
  laws_[stage_].queue_exchange(step, next_amounts_);
}

void Life::queue_after_step(Int64 step, Stepper& stepper) {
  Laws& laws = laws_[stage_];
  if (laws.has_flows()) laws.queue_adoption(step, next_amounts_);
  for (const int part : laws.mortal_parts()) {
    stepper.queue_term_measures(part, step + 1);
    laws.queue_judgement(part, step, rewiring_.endings(part));
  }
}

void Life::respond(bool has_stepped) {
  State& state = world_.state;
  const Events events = state.take_events();
  if (events.overdrafts != 0) {
    throw RunError(fmt::format(
        "by step {} a particle would pass on more of a species than it has in one step, or its amount is not a "
        "number. Use a smaller time.dt, or a smaller k under particles.species.",
        state.step));
  }
  const bool is_stale = state.status.halt != never;
  const bool is_recounted = events.removals != 0 || events.divisions != 0;
  bool is_rewired = events.endings != 0;
  if (is_recounted || is_rewired) change(events);
  if (is_recounted || is_stale || (is_rewired && domain_)) {
    rebuild(is_recounted || !is_stale);
    is_rewired = false;
  }
  if (has_stepped) is_rewired |= form_bonds();
  if (is_rewired) excludes() ? rebuild(true) : world_.sorter.link(world_.links());
}

void Life::change(const Events& events) {
  const auto seed = static_cast<UInt32>(physics().stage().seed());
  if (split_changes_) return split_changes_->change(events, seed);
  if (events.endings != 0 || events.removals != 0) rewiring_.end_terms(physics());
  if (events.removals != 0) {
    rewiring_.renumber(population_.number_survivors());
    population_.remove();
  }
  if (events.divisions != 0) population_.divide(seed);
  if (events.removals != 0 || events.divisions != 0) rewiring_.list_terms();
}

// Where particles compete for partners, the choice is made again among the pairs that are still free to bond.
bool Life::form_bonds() {
  Laws& laws = laws_[stage_];
  State& state = world_.state;
  bool has_formed = false;
  for (int rule = 0; rule < laws.forming_rules(); ++rule) {
    bool is_repeated = false;
    for (Events events{.contests = 1}; events.contests != 0;) {
      bulk_.reserve(partners_, state.count * sizeof(int));
      do {
        laws.queue_courtship(rule, partners_.data<int>(), is_repeated);
        state.fetch_status();
      } while (world_.neighbours.grow_if_short());
      events = state.take_events();
      if (events.proposals == 0) break;
      if (split_changes_) {
        split_changes_->add_bonds(physics(), laws.formed_kind(rule), partners_.data<int>());
        rebuild(true);
        continue;
      }
      rewiring_.add_bonds(physics(), laws.formed_kind(rule), partners_.data<int>());
      has_formed = is_repeated = true;
    }
  }
  return has_formed;
}

void Life::rebuild(bool is_early) {
  if (excludes()) rewiring_.list_exclusions(physics().pairs.excluded_up_to);
  world_.neighbours.rebuild(world_.links(), is_early);
}

void Life::keep(io::StateArchive& archive) {
  State& state = world_.state;
  population_.keep(archive);
  const parallel::Share by_id = state.keep(archive);
  for (const Lane& lane : population_.belongings())
    archive.array("belongings", by_id, lane.words * sizeof(int), state.device, lane.rows.words);
  archive.value("next bond's label", rewiring_.next_label);
  domain_ ? domain_->terms.keep(archive) : rewiring_.keep(archive);
  std::vector<UInt64> domains = domain_ ? domain_->memento() : std::vector<UInt64>();
  archive.list("domains", domains);
  if (domain_ && archive.is_restoring()) domain_->resume(archive.has_same_ranks() ? domains : std::vector<UInt64>());
  if (archive.is_restoring() && excludes()) rewiring_.list_exclusions(physics().pairs.excluded_up_to);
}

}  // namespace sim::particles
