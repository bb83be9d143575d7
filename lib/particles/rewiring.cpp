#include "particles/rewiring.hpp"

#include <fmt/core.h>

namespace sim::particles {
namespace {

template <class Holder>
TermColumns columns_of(const Holder& terms) {
  return {terms.members.template data<int>(), terms.kinds.template data<int>(), terms.labels.template data<Int64>()};
}

}  // namespace

Rewiring::Rewiring(World& world, const Configuration& configuration, Bulk& bulk)
    : next_label(configuration.terms[1].total()),
      world_(world),
      state_(world.state),
      changes_(configuration.changes),
      bulk_(bulk) {
  for (const int part : {3, 2, 1}) {
    if (changes_.terms.at(part) || (state_.is_split && configuration.terms.at(part).total() > 0))
      parts_.push_back(part);
  }
}

void Rewiring::start() {
  for (const int part : parts_) {
    TermStore& terms = world_.terms.at(part);
    terms.labels = upload_new(state_.device, counting_numbers(terms.count));
    make_room(part, terms.count, 0);
  }
  list_terms();
}

TermArguments Rewiring::arguments(int part, UInt64* sums) const {
  const TermStore& terms = world_.terms.at(part);
  return {terms.members.data<int>(),
          endings(part),
          endings(1),
          world_.terms[1].links.by_id(),
          terms.links.by_id(),
          state_.fates.data<Fate>(),
          sums,
          terms.count,
          part,
          state_.held()};
}

void Rewiring::make_room(int part, Int64 count, int columns) {
  if (count > most_particles)
    throw RunError(fmt::format("at step {} there are too many {} for one device", state_.step, part_names.at(part)));
  TermStore& terms = world_.terms.at(part);
  bulk_.reserve(terms.members, count * (part + 1) * sizeof(int));
  bulk_.reserve(terms.kinds, count * sizeof(int));
  bulk_.reserve(terms.labels, count * sizeof(Int64));
  bulk_.reserve(terms.measures, count * 2 * state_.real_bytes());
  bulk_.reserve(terms.coefficients, count * columns * state_.real_bytes());
  bulk_.reserve(endings_.at(part), count * sizeof(int));
  if (state_.is_split) bulk_.reserve(terms.numbers, count * sizeof(int));
}

void Rewiring::make_room(LinkTable& table, int ids_per_entry, Int64 entries) {
  if (entries > std::numeric_limits<UInt32>::max())
    throw RunError(fmt::format("at step {} there are too many bonded terms for one device", state_.step));
  table.ids_per_entry_ = ids_per_entry;
  // With no room of their own, all rows lie in the pool, as they do by id.
  table.capacity_ = 0;
  table.is_by_slot_ = state_.is_split;
  bulk_.reserve(table.rows, state_.padded * sizeof(Row));
  bulk_.reserve(table.entries, entries * sizeof(Record<int>));
  bulk_.reserve(table.pool_starts_, state_.padded * sizeof(UInt32));
  if (table.is_by_slot_) return;
  bulk_.reserve(table.rows_by_id_, state_.padded * sizeof(Row));
  bulk_.reserve(table.entries_by_id_, entries * sizeof(Record<int>));
  bulk_.copy(table.rows.data<Row>() + state_.count, nullptr, state_.covered() - state_.count, sizeof(Row));
}

void Rewiring::end_terms(const Physics& physics) {
  for (const int part : parts_) {
    TermStore& terms = world_.terms.at(part);
    const int count = terms.count;
    UInt64* places = bulk_.tallies(sums_, count);
    bulk_.chores.queue("FlagLastingTerms", count, arguments(part, places));
    bulk_.accumulate(places, count);
    const auto kept = static_cast<int>(bulk_.total(places, count));
    if (kept == count) continue;
    bulk_.chores.queue("PruneLinks", state_.count, arguments(part, places));
    ++terms.edits;
    close_up(part, places, kept);
    for (std::size_t column = 0, real = state_.real_bytes(); std::cmp_less(column, physics.bonded(part).columns());
         ++column) {
      std::byte* values = terms.coefficients.data();
      bulk_.move(values + column * kept * real, values + column * count * real, count, real, places, kept);
    }
    terms.count = kept;
  }
}

void Rewiring::close_up(int part, const UInt64* places, std::size_t kept) {
  TermStore& terms = world_.terms.at(part);
  Spare& spare = spares_.at(part);
  bulk_.reserve(spare.members, kept * (part + 1) * sizeof(int));
  bulk_.reserve(spare.kinds, kept * sizeof(int));
  bulk_.reserve(spare.labels, kept * sizeof(Int64));
  bulk_.chores.queue("CloseUpTerms", terms.count,
                     CloseUpArguments{columns_of(terms), columns_of(spare), places, terms.count, part});
  std::swap(terms.members, spare.members);
  std::swap(terms.kinds, spare.kinds);
  std::swap(terms.labels, spare.labels);
}

std::vector<Mark> Rewiring::find_ending_terms(int part) {
  const TermStore& terms = world_.terms.at(part);
  UInt64* lasts = bulk_.tallies(sums_, terms.count);
  bulk_.chores.queue("FlagLastingTerms", terms.count, arguments(part, lasts));
  return bulk_.collect({terms.numbers.data<int>(), 1}, {terms.kinds.data<int>(), 1}, {sums_.data<int>(), 2}, 1,
                       terms.count);
}

void Rewiring::renumber(UInt64* new_ids) {
  for (const int part : parts_)
    bulk_.chores.queue("RenumberMembers", world_.terms.at(part).count, arguments(part, new_ids));
}

void Rewiring::add_bonds(const Physics& physics, int kind, const int* partners) {
  TermStore& bonds = world_.terms[1];
  JoinArguments join{.partners = partners,
                     .sums = bulk_.tallies(sums_, state_.count),
                     .links = bonds.links.by_id(),
                     .first_label = next_label,
                     .first_bond = bonds.count,
                     .particles = state_.count,
                     .kind = kind};
  bulk_.chores.queue("FlagCouples", state_.count, join);
  bulk_.accumulate(join.sums, state_.count);
  const Int64 added = static_cast<UInt32>(bulk_.total(join.sums, state_.count));
  const Int64 count = bonds.count;
  const Bonded& bonded = physics.bonded(1);
  make_room(1, count + added, bonded.columns());
  for (Buffer* entries : {&bonds.links.entries, &next_entries_})
    bulk_.reserve(*entries, 2 * (count + added) * sizeof(Record<int>));
  join.next_entries = next_entries_.data<Record<int>>();
  join.bonds = columns_of(bonds);
  bulk_.chores.queue("JoinCouples", state_.count, join);
  std::swap(bonds.links.entries_by_id_, next_entries_);
  ++bonds.edits;

  if (bonded.columns() > 0) {
    const std::size_t real = state_.real_bytes();
    const std::vector<double> values =
        bonded.column_values(std::vector(added, kind), counting_numbers(added, next_label));
    for (Int64 column = bonded.columns() - 1; column >= 0; --column) {
      std::byte* start = bonds.coefficients.data() + column * (count + added) * real;
      bulk_.move(start, bonds.coefficients.data() + column * count * real, bonds.count, real, nullptr, bonds.count);
      state_.device.upload(start + count * real, state_.as_reals(std::span(values).subspan(column * added, added)));
    }
  }
  bonds.count += static_cast<int>(added);
  next_label += added;
}

void Rewiring::list_terms() {
  for (const int part : parts_) {
    TermStore& terms = world_.terms.at(part);
    make_room(terms.links, part, Int64{terms.count} * (part + 1));
    const TermArguments listing = arguments(part, bulk_.tallies(sums_, state_.held()));
    bulk_.copy(listing.sums, nullptr, state_.held(), sizeof(UInt64));
    bulk_.chores.queue("CountLinks", terms.count, listing);
    bulk_.accumulate(listing.sums, state_.held());
    bulk_.chores.queue("StartLinks", state_.held(), listing);
    bulk_.chores.queue("FillLinks", terms.count, listing);
    bulk_.chores.queue("OrderLinks", state_.held(), listing);
    ++terms.edits;
  }
}

void Rewiring::list_exclusions(int up_to) {
  ExclusionArguments exclusions{.sums = bulk_.tallies(sums_, state_.count), .particles = state_.count, .up_to = up_to};
  for (const int part : parts_) exclusions.terms[part] = world_.terms.at(part).links.by_id();
  bulk_.chores.queue("CountExclusions", state_.count, exclusions);
  bulk_.accumulate(exclusions.sums, state_.count);
  LinkTable& table = world_.neighbours.excluded();
  make_room(table, 4, bulk_.total(exclusions.sums, state_.count));
  exclusions.excluded = table.by_id();
  bulk_.chores.queue("FillExclusions", state_.count, exclusions);
}

void Rewiring::keep(io::StateArchive& archive) {
  for (const int part : term_parts) {
    TermStore& terms = world_.terms.at(part);
    archive.value("terms", terms.count);
    if (changes_.terms.at(part) && archive.is_restoring()) make_room(part, terms.count, terms.columns);
    terms.keep(archive, state_, part, {terms.count, parallel::Slice{0, terms.count}}, changes_.terms.at(part));
  }
  if (archive.is_restoring()) list_terms();
}

}  // namespace sim::particles
