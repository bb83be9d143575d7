#include "particles/population.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace sim::particles {

void Population::start() {
  if (configuration_.changes.count()) state_.labels = upload_new(state_.device, state_.download_ids());
  next_label_ = state_.total;
  census_ = upload_new(state_.device, state_.census);
  resize(state_.padded);
}

std::vector<Population::ById> Population::arrays_by_id() const {
  std::vector<ById> all{{state_.images_, sizeof(Array<int, 3>)}};
  if (configuration_.changes.count()) {
    all.push_back({state_.labels, sizeof(Int64)});
    all.push_back({state_.fates, sizeof(Fate)});
  }
  if (viewpoint_.marks_origins) all.push_back({viewpoint_.origins, sizeof(Array<double, 3>)});
  if (configuration_.chain_count > 0) all.push_back({viewpoint_.chain_of_id, sizeof(int)});
  if (state_.stowed_.size() > 0) all.push_back({state_.stowed_, 4 * state_.real_bytes()});
  return all;
}

Cargo Population::belongings() const {
  Cargo lanes;
  for (const auto& [buffer, item_bytes] : arrays_by_id()) {
    if (&buffer != &state_.fates) lanes.emplace_back(buffer.data(), item_bytes);
  }
  const sets::UserFields& fields = properties_.user_fields;
  for (std::size_t field = 0; field < fields.names().size(); ++field)
    lanes.emplace_back(fields.column(field), sizeof(double));
  return lanes;
}

TurnoverArguments<AnyReal> Population::arguments() {
  return {state_.store(), bulk_.tallies(by_id_, state_.count), by_slot_.data<UInt64>(), census_.data<int>(),
          state_.column_count};
}

UInt64* Population::number_survivors() {
  bulk_.tallies(by_slot_, state_.count);
  const TurnoverArguments<AnyReal> turnover = arguments();
  bulk_.chores.queue("FlagSurvivors", state_.count, turnover);
  for (UInt64* flags : {turnover.by_id, turnover.by_slot}) bulk_.accumulate(flags, state_.count);
  return turnover.by_id;
}

void Population::remove() {
  const TurnoverArguments<AnyReal> turnover = arguments();
  const int count = state_.count;
  const auto kept = static_cast<int>(bulk_.total(turnover.by_id, count));
  bulk_.chores.queue("CloseRanks", count, turnover);
  state_.flip();
  state_.flip_columns();
  // These may hold forces, and lists look up the types of slots a little way past the last particle.
  bulk_.copy(state_.lane(state_.positions).rows.row(kept), nullptr, count - kept, 4 * state_.real_bytes());
  const auto close_up = [&](void* items, std::size_t item_bytes, const UInt64* places) {
    bulk_.move(items, items, count, item_bytes, places, kept);
  };
  close_up(state_.anchors_.data(), 4 * state_.real_bytes(), turnover.by_slot);
  for (const auto& [buffer, item_bytes] : arrays_by_id()) close_up(buffer.data(), item_bytes, turnover.by_id);
  const sets::UserFields& fields = properties_.user_fields;
  for (std::size_t field = 0; field < fields.names().size(); ++field)
    close_up(fields.column(field), sizeof(double), turnover.by_id);
  recount(kept);
}

void Population::divide(UInt32 seed, const std::vector<int>& mothers) {
  const int count = state_.count;
  bulk_.chores.queue("FlagMothers", count, arguments());
  UInt64* ranks = arguments().by_id;
  bulk_.accumulate(ranks, count);
  const Int64 births = bulk_.total(ranks, count);
  const Int64 all_births = state_.is_split ? std::ssize(mothers) : births;
  make_room(count + births, state_.total + all_births);
  const Buffer ledger = state_.is_split ? upload_new(state_.device, mothers) : Buffer();
  bulk_.chores.queue("Divide", count,
                     DivisionArguments<AnyReal>{arguments(),
                                                viewpoint_.chain_of_id.data<int>(),
                                                viewpoint_.origins.data<Array<double, 3>>(),
                                                next_label_,
                                                state_.step,
                                                state_.status.scale,
                                                seed,
                                                state_.box.dimensions,
                                                properties_.column(radius_property),
                                                properties_.species_count,
                                                static_cast<int>(properties_.user_fields.names().size()),
                                                state_.total,
                                                {ledger.data<int>(), static_cast<int>(mothers.size())}});
  next_label_ += all_births;
  if (!state_.is_split) return recount(static_cast<int>(count + births));
  state_.device.await();
  state_.count += static_cast<int>(births);
}

void Population::recount(int count) {
  state_.total = state_.count = count;
  const std::size_t types = state_.census.size();
  state_.census = types == 1 ? std::vector{count} : download_values<int>(state_.device, census_.data(), types);
  viewpoint_.are_chains_listed = false;
}

void Population::reserve_slots(int slots) {
  if (slots > state_.padded) resize(room_to_spare(slots));
}

void Population::make_room(Int64 count, Int64 total) {
  if (count <= state_.padded && total <= most_particles) return;
  const auto padded = round_up<Int64>(std::min(count + count / 2, most_particles), slot_group);
  const World& world = viewpoint_.world;
  const double held = state_.memory() + world.sorter.memory() + properties_.user_fields.memory() +
                      static_cast<double>(world.neighbours.entries.size());
  const double more = held * (static_cast<double>(padded) / state_.padded - 1);
  if (total > most_particles || more > static_cast<double>(state_.device.free_memory())) {
    throw RunError(fmt::format(
        "at step {} there would be {} particles, which need {} more memory, and there is no room for so many. Call "
        "divide() less often, or end the stage with 'until: particles.count > ...'.",
        state_.step, total, format_bytes(more)));
  }
  resize(static_cast<int>(padded));
}

void Population::resize(int padded) {
  const std::size_t real = state_.real_bytes();
  for (Buffer* records : {&state_.positions, &state_.velocities, &state_.next_positions, &state_.next_velocities,
                          &state_.anchors_, &state_.energies}) {
    bulk_.resize(*records, (padded + slot_group) * (4 * real));
  }
  for (const auto& [buffer, item_bytes] : arrays_by_id()) bulk_.resize(buffer, item_bytes * padded);
  bulk_.resize(state_.slot_of_id_, sizeof(int) * padded);
  if (state_.is_split) state_.slot_of_id_ = upload_counting(state_.device, padded);

  const auto carry_columns = [&](const Buffer& to, const Buffer& from, std::size_t columns, std::size_t item_bytes) {
    for (std::size_t column = 0; column < columns; ++column) {
      bulk_.copy(to.data() + column * padded * item_bytes, from.data() + column * state_.padded * item_bytes,
                 std::min(padded, state_.padded), item_bytes);
    }
    state_.device.await();
  };
  const Buffer columns = std::exchange(state_.columns, state_.device.allocate(real * padded * state_.column_count));
  carry_columns(state_.columns, columns, state_.column_count, real);
  state_.next_columns_ = state_.device.allocate(state_.columns.size());
  sets::UserFields& fields = properties_.user_fields;
  const Buffer values = fields.reallocate(state_.device, padded);
  carry_columns(fields.buffer(), values, fields.names().size(), sizeof(double));
  state_.padded = padded;
  if (!state_.is_split) state_.own_room = padded;
}

void Population::keep(io::StateArchive& archive) {
  int padded = state_.is_split ? round_up(std::max(state_.total, 1), slot_group) : state_.padded;
  archive.value("room for particles", padded);
  archive.value("count", state_.total);
  archive.list("census", state_.census);
  archive.value("next label", next_label_);
  if (!archive.is_restoring()) return;
  state_.count = count_dealt_here(state_.total);
  state_.ghosts = 0;
  if (state_.is_split) {
    reserve_slots(state_.count);
  } else if (padded != state_.padded) {
    resize(padded);
  }
  census_ = upload_new(state_.device, state_.census);
  viewpoint_.are_chains_listed = false;
}

}  // namespace sim::particles
