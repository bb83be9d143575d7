#pragma once

#include "particles/kernels/rewiring.hpp"
#include "particles/kernels/sort.hpp"
#include "particles/state.hpp"

namespace sim::particles {

// For each particle, entries that name other particles: by id, and by slot as of the last sort.
class LinkTable {
 public:
  // Calls add(id, entry) for every entry. It is called twice.
  using Source = std::function<void(const std::function<void(int id, const Record<int>& entry)>& add)>;

  LinkTable() = default;
  LinkTable(const State& state, int ids_per_entry, const Source& source);

  // For this many entries, about.
  static double memory(const State& state, double entries);

  [[nodiscard]] bool is_empty() const { return rows_by_id_.size() == 0; }
  [[nodiscard]] TermRows linked() const { return {rows.data<Row>(), entries.data<Record<int>>(), capacity_}; }
  [[nodiscard]] Links by_id() const {
    return {(is_by_slot_ ? rows : rows_by_id_).data<Row>(),
            (is_by_slot_ ? entries : entries_by_id_).data<Record<int>>(), pool_starts_.data<UInt32>()};
  }
  [[nodiscard]] LinkArguments<AnyReal> arguments(const State& state) const;

  Buffer rows;
  Buffer entries;

 private:
  friend class Rewiring;

  Buffer rows_by_id_;
  Buffer entries_by_id_;
  Buffer pool_starts_;
  int capacity_ = 0;
  int ids_per_entry_ = 0;
  bool is_by_slot_ = false;  // among several ranks, where there is nothing to translate
};

// The bonds, the angles or the dihedrals on the device. Among several ranks, `members` are slots. A term belongs to the
// rank of its first member, and others hold copies of it after their own.
struct TermStore {
  LinkTable links;
  Buffer members;
  Buffer kinds;
  Buffer coefficients;
  Buffer measures;
  Buffer labels;   // what a user knows as their ids, if they can change or there are several ranks
  Buffer numbers;  // among several ranks: their places among all ranks' terms
  int count = 0;
  int copies = 0;     // of the count
  int elsewhere = 0;  // how many belong to other ranks
  int columns = 0;    // of coefficients
  Int64 edits = 0;    // of the terms or their coefficients

  TermStore() = default;
  TermStore(const State& state, int part, const Terms& terms);

  static double memory(const State& state, int part, const Terms& terms);

  [[nodiscard]] int own() const { return count - copies; }
  [[nodiscard]] int total() const { return own() + elsewhere; }
  // Of the own.
  [[nodiscard]] parallel::Share share(const State& state) const;
  // `share` is of all `count` terms. Their members and kinds are kept only if they may change.
  void keep(io::StateArchive& archive, const State& state, int part, const parallel::Share& share,
            bool may_change) const;

  [[nodiscard]] std::vector<int> download_kinds(Device& device) const {
    return download_values<int>(device, kinds.data(), count);
  }
  [[nodiscard]] std::vector<int> download_members(Device& device, int part) const {
    return download_values<int>(device, members.data(), static_cast<std::size_t>(count) * (part + 1));
  }
  [[nodiscard]] std::vector<Int64> download_labels(Device& device) const {
    return labels.size() > 0 ? download_values<Int64>(device, labels.data(), count) : counting_numbers(count);
  }
};

// Lists, for each particle, those that are up to `part` bonds from it or share such a term with it.
LinkTable exclusions(const State& state, const Configuration& configuration, int part);

}  // namespace sim::particles
