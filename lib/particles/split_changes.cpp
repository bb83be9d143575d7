#include "particles/split_changes.hpp"

namespace sim::particles {
namespace {

// Of all ranks, each once, in the order of their ids.
std::vector<Mark> pooled(const std::vector<Mark>& own) {
  std::vector<Mark> all = parallel::concatenate(own);
  std::ranges::sort(all, {}, &Mark::id);
  all.erase(std::ranges::unique(all, {}, &Mark::id).begin(), all.end());
  return all;
}

std::vector<int> ids_of(const std::vector<Mark>& marks) {
  std::vector<int> ids(marks.size());
  std::ranges::transform(marks, ids.begin(), &Mark::id);
  return ids;
}

const Mark* find_mark(const std::vector<Mark>& marks, int id) {
  const auto found = std::ranges::lower_bound(marks, id, {}, &Mark::id);
  return found != marks.end() && found->id == id ? &*found : nullptr;
}

}  // namespace

void SplitChanges::change(const Events& events, UInt32 seed) {
  if (events.endings != 0 || events.removals != 0) end_terms();
  if (events.removals != 0) {
    const std::vector<int> gone = count_fated(Fate::removed, -1);
    bulk_.renumber(state_.tags(state_.velocities), state_.held(), gone);
    state_.total -= static_cast<int>(gone.size());
  }
  // No sort follows if nothing is left.
  if (state_.total == 0) {
    state_.count = state_.ghosts = 0;
    return terms_.forget();
  }
  // Daughters take the ghosts' slots.
  terms_.pack();
  if (events.divisions != 0) {
    const std::vector<int> mothers = count_fated(Fate::divided, 1);
    population_.divide(seed, mothers);
    state_.total += static_cast<int>(mothers.size());
  }
}

void SplitChanges::end_terms() {
  for (const int part : rewiring_.parts()) {
    const TermStore& terms = world_.terms.at(part);
    bulk_.renumber({terms.numbers.data<int>(), 1}, terms.own(), ids_of(pooled(rewiring_.find_ending_terms(part))));
  }
}

std::vector<Mark> SplitChanges::collect_particles(int* flags, int unflagged) {
  return bulk_.collect(state_.tags(state_.velocities), state_.tags(state_.positions), {flags, 1}, unflagged,
                       state_.count);
}

std::vector<int> SplitChanges::count_fated(Fate fate, int change) {
  std::vector<Mark> marks = collect_particles(state_.fates.data<int>(), static_cast<int>(Fate::none));
  std::erase_if(marks, [&](const Mark& mark) { return mark.flag != static_cast<int>(fate); });
  marks = pooled(marks);
  for (const Mark& mark : marks) state_.census[mark.kind] += change;
  return ids_of(marks);
}

void SplitChanges::add_bonds(const Physics& physics, int kind, int* partners) {
  const std::vector<Mark> own = collect_particles(partners, -1);
  const std::vector<Mark> all = pooled(own);
  Terms added;
  std::vector<Int64> labels;
  std::vector<int> first_slots;
  int number = world_.terms[1].total();
  for (const Mark& suitor : all) {
    const Mark* partner = find_mark(all, suitor.flag);
    if (partner == nullptr || partner->id < suitor.id || partner->flag != suitor.id) continue;
    const Int64 label = rewiring_.next_label++;
    if (!added.hand.deal(number++, find_mark(own, suitor.id) != nullptr)) continue;
    added.kinds.push_back(kind);
    added.members.insert(added.members.end(), {suitor.id, partner->id});
    labels.push_back(label);
    first_slots.push_back(suitor.row);
  }
  terms_.add(1, added, labels, first_slots, physics.bonded(1));
}

}  // namespace sim::particles
