#include "particles/domain.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>

namespace sim::particles {

void World::refresh(Ghosts what) const {
  if (neighbours.domain != nullptr) neighbours.domain->refresh(what);
}

Domain::Domain(World& world, const Physics& physics, Bulk& bulk, Population& population, Rewiring& rewiring)
    : cuts(world.state),
      terms(world, physics.configuration(), bulk, cuts, rewiring),
      world_(world),
      state_(world.state),
      bulk_(bulk),
      population_(population),
      rewiring_(rewiring),
      physics_(&physics),
      migrants_(state_, bulk, cuts),
      ghosts_(state_, bulk, cuts) {
  world.neighbours.domain = this;
}

void Domain::sort(const Request& request) {
  if (!std::exchange(is_resuming_, false)) balance(request.lists);
  state_.domain = cuts.own_domain();
  terms.pack();
  terms.locate();
  world_.sorter.choose_bins(request.mixture, request.bin_margin);
  sort_own(migrate());

  const double cutoff = physics_->pairs.longest;
  const double reach = std::max({cutoff, request.search_reach, least_reach_});
  double width = reach > 0 ? reach + request.skin : 0;
  // Lists last while a box shrinks by their skin, and a longer search then needs more than that.
  if (physics_->integrators.pressure && reach > cutoff) width *= cutoff > 0 ? 1 + request.skin / cutoff : 2;
  // How wide the ghosts are changes no result, so a checkpoint need not keep it.
  do {
    width = std::max(width, terms_width_);
    gather_ghosts(width);
  } while (deliver_terms(width, request) > width);
  terms.finish();
  rewiring_.list_terms();
  if (physics_->pairs.excludes()) rewiring_.list_exclusions(physics_->pairs.excluded_up_to);
  refresh(Ghosts::properties);

  counts_ = parallel::all_gather(state_.count);
  state_.status.halt = never;
  state_.status.pooled = state_.status.sampled = 0;
  state_.send_status();
}

void Domain::balance(const Row* lists) {
  constexpr Int64 period = 100;
  if (cuts.are_fixed() || state_.step < balance_at_) return;
  // Each round sees the work more finely where the last found it.
  for (int rounds = balance_at_ < 0 ? 3 : 1; rounds > 0; --rounds)
    cuts.balance(bulk_, lists, lists != nullptr ? sorted_ : 0);
  balance_at_ = state_.step + period;
}

Cargo Domain::from_slot(Cargo cargo, int first) const {
  for (Lane& lane : cargo) lane.rows.words = lane.rows.row(first);
  return cargo;
}

int Domain::migrate() {
  bulk_.chores.queue("CountLaps", state_.count, state_.store());
  const int slots = state_.count + migrants_.plan({state_.spots(), state_.tags(state_.velocities), state_.count});
  population_.reserve_slots(slots);
  const Cargo cargo = joined<Lane>({{state_.lane(state_.positions), state_.lane(state_.velocities)},
                                    state_.column_lanes(),
                                    population_.belongings()});
  migrants_.carry(cargo, from_slot(cargo, state_.count));

  bulk_.reserve(scratch_, sizeof(int));
  state_.device.upload(scratch_.data(), bytes_of(-1));
  bulk_.carry({state_.tags(state_.velocities), migrants_.departing()}, {{scratch_.data<int>(), 0}},
              migrants_.departures(), 1);
  return slots;
}

void Domain::sort_own(int slots) {
  const Strided targets = world_.sorter.find_targets(state_.positions, state_.velocities, slots, false);
  const auto move = [&](const Lane& to, const Lane& from) {
    bulk_.carry({to.rows, targets}, {from.rows}, slots, from.words);
  };
  move(state_.lane(state_.next_positions), state_.lane(state_.positions));
  move(state_.lane(state_.next_velocities), state_.lane(state_.velocities));
  state_.flip();
  state_.count = sorted_ = world_.sorter.count_sorted();
  if (state_.count > state_.own_room) state_.own_room = room_to_spare(state_.count);
  for (const Cargo& cargo : {state_.column_lanes(), population_.belongings()}) {
    for (const Lane& lane : cargo) {
      const std::size_t item_bytes = lane.words * sizeof(int);
      bulk_.reserve(scratch_, state_.count * item_bytes);
      move({scratch_.data(), item_bytes}, lane);
      state_.device.copy(lane.rows.words, scratch_.data(), state_.count * item_bytes);
    }
  }
  state_.device.copy(state_.anchors_.data(), state_.positions.data(), 4 * state_.real_bytes() * state_.count);
  for (const Buffer* records : {&state_.positions, &state_.velocities}) clear(*records, state_.count, state_.covered());
  if (state_.fates.size() > 0) bulk_.copy(state_.fates.data(), nullptr, state_.padded, sizeof(Fate));
}

// Searches read a little way past the last particle, and look up its type.
void Domain::clear(const Buffer& records, int first, int end) {
  bulk_.copy(state_.lane(records).rows.row(first), nullptr, end - first, 4 * state_.real_bytes());
}

void Domain::gather_ghosts(double width) {
  state_.ghost_width = width / state_.status.scale;
  const int count = ghosts_.plan({state_.spots(), state_.tags(state_.velocities), state_.count, width});
  population_.reserve_slots(state_.covered() + count);
  state_.ghosts = count;
  const Cargo present{state_.lane(state_.positions), state_.lane(state_.velocities)};
  const Cargo next{state_.lane(state_.next_positions), state_.lane(state_.next_velocities)};
  ghosts_.carry(present, next);

  const Strided targets = world_.sorter.find_targets(state_.next_positions, state_.next_velocities, count, true);
  bulk_.reserve(seats_, count * sizeof(int));
  bulk_.carry({{seats_.data<int>(), 1}}, {targets}, count, 1);
  const Cargo seated = from_slot(present, state_.covered());
  for (const int lane : {0, 1}) bulk_.carry({seated[lane].rows, targets}, {next[lane].rows}, count, next[lane].words);
  // The ids are needed whichever array is the present one.
  bulk_.carry({from_slot(next, state_.covered())[1].rows}, {seated[1].rows}, count, seated[1].words);
  clear(state_.positions, state_.held(), state_.held() + slot_group);
}

void Domain::enrol() {
  directory_bits_ = std::bit_width(static_cast<UInt32>(state_.held()) | 1U) + 1;
  bulk_.reserve(directory_, sizeof(Directory::Entry) << directory_bits_);
  bulk_.copy(directory_.data(), nullptr, 1 << directory_bits_, sizeof(Directory::Entry));
  bulk_.chores.queue("Enrol", state_.count, EnrolArguments{directory(), 0, state_.count});
  bulk_.chores.queue("Enrol", state_.ghosts, EnrolArguments{directory(), state_.covered(), state_.ghosts});
}

double Domain::deliver_terms(double width, const Request& request) {
  if (rewiring_.parts().empty() && !guest_span) return 0;
  enrol();
  // Exclusions follow bonds from ghost to ghost, and a bond forms only if the partner has room for it.
  const int hops = physics_->pairs.excludes() ? physics_->pairs.excluded_up_to : 1;
  const bool may_form = physics_->configuration().changes.terms[1] && request.search_reach > 0;
  double needed = guest_span ? parallel::max(guest_span()) : 0;
  for (const int part : rewiring_.parts()) {
    const double span = terms.deliver(part, directory(), width, part == 1 && (hops > 1 || may_form));
    needed = std::max(needed, span * (part == 1 ? hops : 1));
    if (part == 1 && may_form) needed = std::max(needed, request.search_reach + request.skin + span);
  }
  const double spacing = std::pow(state_.volume() / state_.total, 1.0 / state_.box.dimensions);
  terms_width_ = std::isfinite(needed) ? 1.1 * needed : std::max(1.5 * width, spacing);
  return needed;
}

void Domain::refresh(Ghosts what) {
  Cargo cargo;
  const auto add = [&](const Cargo& more) { cargo.append_range(more); };
  if (what != Ghosts::properties) add({state_.lane(state_.positions)});
  const bool is_all = what == Ghosts::everything || what == Ghosts::measures;
  if (what == Ghosts::motion || is_all) add({state_.lane(state_.velocities)});
  if (is_all) add({state_.lane(state_.anchors_)});
  if (what == Ghosts::measures) add({state_.lane(state_.next_positions), state_.lane(state_.next_velocities)});
  if (what == Ghosts::properties || is_all) add(state_.column_lanes());
  if (what == Ghosts::fields || is_all) add(population_.belongings());
  ghosts_.carry(cargo, from_slot(cargo, state_.covered()), {seats_.data<int>(), 1});
}

std::vector<UInt64> Domain::memento() const {
  std::vector<UInt64> words = cuts.edges();
  words.push_back(balance_at_);
  return words;
}

void Domain::resume(const std::vector<UInt64>& memento) {
  is_resuming_ = !memento.empty();
  balance_at_ = is_resuming_ ? static_cast<Int64>(memento.back()) : -1;
  sorted_ = 0;
  if (is_resuming_) cuts.set_edges(memento);
}

std::string Domain::summary() const {
  const auto [fewest, most] = std::ranges::minmax(counts_);
  return fmt::format("each rank ended with {} to {} particles", fewest, most);
}

}  // namespace sim::particles
