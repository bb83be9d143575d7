#include "particles/topology.hpp"

#include <numeric>

#include "core/error.hpp"

namespace sim::particles {
namespace {

// For each particle in turn, some others.
struct Adjacency {
  std::vector<std::size_t> starts;
  std::vector<int> others;

  // Each term joins its two ends.
  Adjacency(int count, const Terms& terms, int part) : starts(count + 2), others(2 * terms.kinds.size()) {
    for (std::size_t i = 0; i < terms.members.size(); i += part + 1) {
      for (const int end : {0, part}) ++starts[terms.members[i + end] + 2];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (std::size_t i = 0; i < terms.members.size(); i += part + 1) {
      for (const int end : {0, part}) others[starts[terms.members[i + end] + 1]++] = terms.members[i + part - end];
    }
  }

  void append_to(std::vector<int>& list, int id) const {
    list.insert(list.end(), others.data() + starts[id], others.data() + starts[id + 1]);
  }
};

}  // namespace

LinkTable::LinkTable(const State& state, int ids_per_entry, const Source& source) : ids_per_entry_(ids_per_entry) {
  std::vector<Row> by_id(state.count);
  source([&](int id, const Record<int>&) { ++by_id[id].count; });
  Int64 total = 0;
  int longest = 0;
  for (Row& row : by_id) {
    row.start = static_cast<UInt32>(total);
    longest = std::max(longest, row.count);
    total += std::exchange(row.count, 0);
  }
  if (total == 0) return;
  // A few particles with very many terms must not set the room for all.
  capacity_ = static_cast<int>(std::min<Int64>(longest, 2 * total / state.count + 1));
  if (Int64{capacity_} * state.padded + total > std::numeric_limits<UInt32>::max())
    throw RunError("there are too many bonded terms for one device");
  std::vector<Record<int>> all(total);
  source([&](int id, const Record<int>& entry) { all[by_id[id].start + by_id[id].count++] = entry; });

  std::vector<UInt32> pool_starts(longest > capacity_ ? state.count : 0);
  auto end = static_cast<UInt32>(Int64{capacity_} * state.padded);
  for (std::size_t id = 0; id < pool_starts.size(); ++id)
    pool_starts[id] = std::exchange(end, end + (by_id[id].count > capacity_ ? by_id[id].count : 0));
  rows_by_id_ = upload_new(state.device, by_id);
  entries_by_id_ = upload_new(state.device, all);
  pool_starts_ = upload_new(state.device, pool_starts);
  rows = state.device.allocate(state.padded * sizeof(Row));
  entries = state.device.allocate(end * sizeof(Record<int>));
}

double LinkTable::memory(const State& state, double entries) {
  return entries > 0 ? 2.0 * (sizeof(Row) * state.padded + sizeof(Record<int>) * entries) : 0;
}

LinkArguments<AnyReal> LinkTable::arguments(const State& state) const {
  return {state.store(), rows_by_id_.data<Row>(), entries_by_id_.data<Record<int>>(), pool_starts_.data<UInt32>(),
          linked(),      ids_per_entry_};
}

TermStore::TermStore(const State& state, int part, const Terms& terms)
    : members(upload_new(state.device, terms.members)),
      kinds(upload_new(state.device, terms.kinds)),
      measures(state.device.allocate(2 * state.real_bytes() * terms.count())),
      count(terms.count()) {
  if (count == 0) return;
  links = LinkTable(state, part, [&](const auto& add) {
    for (int term = 0; term < terms.count(); ++term) {
      const int* ids = &terms.members[static_cast<std::size_t>(term) * (part + 1)];
      for (int place = 0; place <= part; ++place) add(ids[place], term_entry(ids, part, place, term));
    }
  });
}

parallel::Share TermStore::share(const State& state) const {
  if (!state.is_split) return {count, parallel::Slice{0, count}};
  return {total(), download_as<int, Int64>(state.device, numbers.data(), own())};
}

void TermStore::keep(io::StateArchive& archive, const State& state, int part, const parallel::Share& share,
                     bool may_change) const {
  if (may_change) {
    archive.array("members", share, (part + 1) * sizeof(int), state.device, members.data());
    archive.array("kinds", share, sizeof(int), state.device, kinds.data());
    archive.array("terms' labels", share, sizeof(Int64), state.device, labels.data());
  }
  for (std::size_t column = 0; column < static_cast<std::size_t>(columns); ++column) {
    archive.array("coefficients", share, state.real_bytes(), state.device,
                  coefficients.data() + column * count * state.real_bytes());
  }
}

double TermStore::memory(const State& state, int part, const Terms& terms) {
  const double count = terms.count();
  return LinkTable::memory(state, count * (part + 1)) +
         count * static_cast<double>((part + 2) * sizeof(int) + 2 * state.real_bytes());
}

LinkTable exclusions(const State& state, const Configuration& configuration, int part) {
  std::vector<Adjacency> ends;
  for (int joined = 1; joined <= part; ++joined) ends.emplace_back(state.count, configuration.terms.at(joined), joined);
  return {state, 4, [&](const auto& add) {
            std::vector<int> near;
            for (int id = 0; id < state.count; ++id) {
              near = {id};
              for (std::size_t level = 0, first = 0; level < ends.size(); ++level) {
                for (const std::size_t end = near.size(); first < end; ++first) ends[0].append_to(near, near[first]);
              }
              for (const Adjacency& terms : ends) terms.append_to(near, id);
              std::ranges::sort(near);
              near.erase(std::ranges::unique(near).begin(), near.end());
              std::erase(near, id);
              near.resize(round_up<std::size_t>(near.size(), 4), id);
              for (std::size_t i = 0; i < near.size(); i += 4)
                add(id, {near[i], near[i + 1], near[i + 2], near[i + 3]});
            }
          }};
}

}  // namespace sim::particles
