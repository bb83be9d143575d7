#include "particles/roaming_terms.hpp"

namespace sim::particles {
namespace {

constexpr int slot_word = offsetof(TermRecord, slot) / sizeof(int);
constexpr int number_word = offsetof(TermRecord, number) / sizeof(int);
constexpr int members_word = offsetof(TermRecord, members) / sizeof(int);
constexpr int coefficients_word = sizeof(TermRecord) / sizeof(int);

Strided members_of(const TermStore& terms, int part) { return {terms.members.data<int>(), part + 1}; }

}  // namespace

RoamingTerms::RoamingTerms(World& world, const Configuration& configuration, Bulk& bulk, Cuts& cuts, Rewiring& rewiring)
    : world_(world),
      state_(world.state),
      configuration_(configuration),
      bulk_(bulk),
      rewiring_(rewiring),
      courier_(state_, bulk, cuts) {}

int RoamingTerms::record_words(int part) const {
  return round_up(coefficients_word + world_.terms.at(part).columns * (state_.is_double ? 2 : 1), 4);
}

Strided RoamingTerms::records(int part) const { return {parcels_.at(part).records.data<int>(), record_words(part)}; }

void RoamingTerms::for_each_lane(const TermStore& terms, const std::function<void(int, const Lane&)>& visit) const {
  visit(number_word, {terms.numbers.data(), sizeof(int)});
  visit(offsetof(TermRecord, kind) / sizeof(int), {terms.kinds.data(), sizeof(int)});
  visit(offsetof(TermRecord, label) / sizeof(int), {terms.labels.data(), sizeof(Int64)});
  const std::size_t real = state_.real_bytes();
  for (int column = 0; column < terms.columns; ++column) {
    const Lane lane(terms.coefficients.data() + real * column * terms.count, real);
    visit(coefficients_word + column * lane.words, lane);
  }
}

void RoamingTerms::start(const Physics& physics) {
  for (const int part : rewiring_.parts()) {
    const Terms& terms = configuration_.terms.at(part);
    world_.terms.at(part).columns = physics.bonded(part).columns();
    std::vector<int> first_slots;
    for (std::size_t first = 0; first < terms.members.size(); first += part + 1)
      first_slots.push_back(configuration_.row_of(terms.members[first]));
    add(part, terms, terms.hand.numbers, first_slots, physics.bonded(part));
  }
}

void RoamingTerms::append(int part, const TermStore& terms) {
  Parcel& parcel = parcels_.at(part);
  bulk_.reserve(parcel.records, (std::size_t{1} * parcel.count + terms.own()) * record_words(part) * sizeof(int));
  const Strided added{records(part).row(parcel.count), record_words(part)};
  for_each_lane(terms, [&](int word, const Lane& lane) {
    bulk_.carry({added.from_word(word)}, {lane.rows}, terms.own(), lane.words);
  });
  bulk_.carry({added.from_word(members_word)}, {members_of(terms, part)}, terms.own(), part + 1);
  parcel.count += terms.own();
}

void RoamingTerms::pack() {
  if (std::exchange(is_packed_, true)) return;
  for (const int part : rewiring_.parts()) {
    const TermStore& terms = world_.terms.at(part);
    append(part, terms);
    const Strided members = members_of(terms, part);
    bulk_.carry({records(part).from_word(slot_word)}, {members}, terms.own(), 1);
    for (int place = 0; place <= part; ++place) {
      bulk_.carry({records(part).from_word(members_word + place)},
                  {state_.tags(state_.velocities), members.from_word(place)}, terms.own(), 1);
    }
  }
}

void RoamingTerms::add(int part, const Terms& terms, const std::vector<Int64>& labels,
                       const std::vector<int>& first_slots, const Bonded& bonded) {
  pack();
  Device& device = state_.device;
  TermStore added;
  added.members = upload_new(device, terms.members);
  added.kinds = upload_new(device, terms.kinds);
  added.coefficients = upload_new(device, state_.as_reals(bonded.column_values(terms.kinds, labels)));
  added.labels = upload_new(device, labels);
  added.numbers = upload_new(device, std::vector<int>(terms.hand.numbers.begin(), terms.hand.numbers.end()));
  added.count = terms.count();
  added.columns = bonded.columns();
  const int first = parcels_.at(part).count;
  append(part, added);
  const Buffer slots = upload_new(device, first_slots);
  bulk_.carry({{records(part).row(first) + slot_word, record_words(part)}}, {{slots.data<int>(), 1}}, added.count, 1);
  device.await();
}

void RoamingTerms::locate() {
  for (const int part : rewiring_.parts()) {
    const int count = parcels_.at(part).count;
    bulk_.chores.queue("LocateTerms", count, LocateArguments{{records(part)}, state_.spots(), count});
  }
}

double RoamingTerms::deliver(int part, const Directory& directory, double width, bool keeps_remote) {
  const Strided packed = records(part);
  const int count = courier_.plan({{packed, 1}, packed.from_word(number_word), parcels_.at(part).count, width, true});
  const int slots = state_.held();
  bulk_.reserve(scratch_, sizeof(UInt64) + 2 * sizeof(int) * count);
  SeatingArguments seating{.directory = directory,
                           .spots = state_.spots(),
                           .tick = {state_.spot_length(0), state_.spot_length(1), state_.spot_length(2)},
                           .by_slot = bulk_.tallies(by_slot_, slots),
                           .turns = scratch_.data<int>() + 2,
                           .numbers = scratch_.data<int>() + 2 + count,
                           .span = scratch_.data<UInt64>(),
                           .part = part,
                           .count = count,
                           .own = state_.count,
                           .keeps_remote = keeps_remote};
  courier_.carry({{packed, record_words(part)}}, [&](Strided arrived) { seating.records = {arrived}; });
  bulk_.copy(seating.span, nullptr, 1, sizeof(UInt64));
  bulk_.copy(seating.by_slot, nullptr, slots, sizeof(UInt64));
  bulk_.chores.queue("FindMembers", count, seating);
  bulk_.accumulate(seating.by_slot, slots);
  for (const char* name : {"GroupTerms", "SeatTerms"}) bulk_.chores.queue(name, count, seating);

  TermStore& terms = world_.terms.at(part);
  terms.count = static_cast<int>(bulk_.total(seating.by_slot, slots));
  terms.copies = terms.count - static_cast<int>(bulk_.total(seating.by_slot, state_.count));
  rewiring_.make_room(part, terms.count, terms.columns);
  const auto seat = [&](int word, const Lane& lane) {
    bulk_.carry({lane.rows, {seating.turns, 1}}, {seating.records.rows.from_word(word)}, count, lane.words);
  };
  for_each_lane(terms, seat);
  seat(members_word, {members_of(terms, part), part + 1});
  return parallel::max(download_values<double>(state_.device, seating.span, 1).front());
}

void RoamingTerms::finish() {
  for (const int part : rewiring_.parts()) {
    TermStore& terms = world_.terms.at(part);
    terms.elsewhere = parallel::sum(terms.own()) - terms.own();
    parcels_.at(part).count = 0;
  }
  is_packed_ = false;
}

void RoamingTerms::forget() {
  for (TermStore& terms : world_.terms) terms.count = terms.copies = terms.elsewhere = 0;
}

TermStore RoamingTerms::room_for(int part, int count) const {
  const auto allocate = [&](std::size_t item_bytes) { return state_.device.allocate(item_bytes * count); };
  TermStore terms;
  terms.count = count;
  terms.columns = world_.terms.at(part).columns;
  terms.members = allocate((part + 1) * sizeof(int));
  terms.kinds = allocate(sizeof(int));
  terms.coefficients = allocate(terms.columns * state_.real_bytes());
  terms.labels = allocate(sizeof(Int64));
  terms.numbers = allocate(sizeof(int));
  return terms;
}

// With ids for members.
TermStore RoamingTerms::copy_of_own(int part) const {
  const TermStore& held = world_.terms.at(part);
  TermStore own = room_for(part, held.own());
  Cargo lanes;
  for_each_lane(held, [&](int /*word*/, const Lane& lane) { lanes.push_back(lane); });
  auto from = lanes.begin();
  for_each_lane(own,
                [&](int /*word*/, const Lane& to) { bulk_.carry({to.rows}, {from++->rows}, own.count, to.words); });
  bulk_.carry({{own.members.data<int>(), 1}}, {state_.tags(state_.velocities), {held.members.data<int>(), 1}},
              own.count * (part + 1), 1);
  return own;
}

void RoamingTerms::keep(io::StateArchive& archive) {
  Device& device = state_.device;
  if (archive.is_restoring()) {
    forget();
    pack();
  }
  for (const int part : term_parts) {
    const Terms& first = configuration_.terms.at(part);
    const bool may_change = configuration_.changes.terms.at(part);
    int total = world_.terms.at(part).total();
    archive.value("terms", total);
    TermStore own;
    std::vector<Int64> numbers;
    if (!archive.is_restoring()) {
      own = copy_of_own(part);
      numbers = download_as<int, Int64>(device, own.numbers.data(), own.count);
    } else {
      const parallel::Slice slice = parallel::even_slice(total);
      numbers = may_change ? counting_numbers(slice.count, slice.first) : first.hand.numbers;
      own = room_for(part, static_cast<int>(numbers.size()));
      own.numbers = upload_new(device, std::vector<int>(numbers.begin(), numbers.end()));
      if (!may_change) {
        own.members = upload_new(device, first.members);
        own.kinds = upload_new(device, first.kinds);
        own.labels = upload_new(device, numbers);
      }
    }
    own.keep(archive, state_, part, {total, numbers}, may_change);
    if (archive.is_restoring() && total > 0) {
      append(part, own);
      deal_to_first_members(part);
    }
    device.await();
  }
}

void RoamingTerms::deal_to_first_members(int part) {
  Parcel& parcel = parcels_.at(part);
  const std::size_t words = record_words(part);
  std::vector<int> all = download_values<int>(state_.device, parcel.records.data(), parcel.count * words);
  std::vector<std::vector<int>> to_each(parallel::size());
  for (std::size_t first = 0; first < all.size(); first += words) {
    const std::span record = std::span(all).subspan(first, words);
    record[slot_word] = record[members_word] / parallel::size();
    std::ranges::copy(record, std::back_inserter(to_each[record[members_word] % parallel::size()]));
  }
  all = joined(parallel::all_to_all(std::move(to_each)));
  parcel = {upload_new(state_.device, all), static_cast<int>(all.size() / words)};
}

}  // namespace sim::particles
