#pragma once

#ifndef __CUDACC_RTC__
#include <cstdlib>
#endif

#include "particles/kernels/bins.hpp"

// A counting sort of the particles by bin, and by id within a bin, so that the order is the same in every run.
namespace sim::particles {

// Bins are summed in runs of this many, and those runs likewise, twice over.
constexpr int sum_fan = 32;

#ifndef __CUDACC_RTC__
// Counting the lesser ids of a bin takes the square of their number. The CPU puts more than this many in order first.
constexpr int most_counted = 512;

inline int compare_ids(const void* one, const void* other) {
  return *static_cast<const int*>(one) - *static_cast<const int*>(other);
}
#endif

template <class Real>
struct SortArguments {
  Store<Real> store;
  Bins bins;
  int* tallies;  // for each bin; zero between sorts
  Array<int*, 3> sums;
  Array<int, 2>* tickets;  // for each slot: its bin, and its turn there
  int* ids;                // grouped by bin
  int columns;
};

// A kernel that does `Work::run` once for each of `Work::items`.
template <class Work>
struct ForEach {
  using Arguments = typename Work::Arguments;
  using Numbers = double;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& /*numbers*/) {
    block.for_each_run(Work::items(arguments), [&](Int64 first, Int64 end) {
      for (Int64 item = first; item < end; ++item) Work::run(block, arguments, static_cast<int>(item));
    });
  }
};

template <class Real>
struct OverSlots {
  using Arguments = SortArguments<Real>;
  static int items(const Arguments& sort) { return sort.store.count; }
  static int id_at(const Arguments& sort, int slot) { return sort.store.id_at(slot); }

  // Once the ids are grouped.
  static int target_of(const Arguments& sort, int slot, int id) {
    const int* bin = sort.bins.first + sort.tickets[slot][0];
#ifndef __CUDACC_RTC__
    if (const int count = bin[1] - bin[0]; count > most_counted) {
      const void* found = std::bsearch(&id, sort.ids + bin[0], count, sizeof id, compare_ids);
      return static_cast<int>(static_cast<const int*>(found) - sort.ids);
    }
#endif
    int target = bin[0];
    for (int other = bin[0], end = bin[1]; other < end; ++other) target += sort.ids[other] < id ? 1 : 0;
    return target;
  }
};

template <class Real>
struct OverRunsOfBins {
  using Arguments = SortArguments<Real>;
  static int items(const Arguments& sort) { return sort.bins.count() / sum_fan + 1; }
};

template <class Real>
struct TakeTickets : OverSlots<Real> {
  template <class Block>
  static void run(const Block& block, const SortArguments<Real>& sort, int slot) {
    const int bin = sort.bins.number_of(sort.store.positions[slot]);
    sort.tickets[slot] = {bin, block.atomic_add(sort.tallies + bin, 1)};
    for (int run = slot; run <= sort.bins.count() / (sum_fan * sum_fan); run += sort.store.count) {
      sort.sums[1][run] = 0;
      sort.sums[2][run] = 0;
    }
  }
};

template <class Real>
struct SumBins : OverRunsOfBins<Real> {
  template <class Block>
  static void run(const Block& block, const SortArguments<Real>& sort, int run) {
    const auto* tallies = reinterpret_cast<const Record<int>*>(sort.tallies + run * sum_fan);
    int total = 0;
    unroll<sum_fan / 4>([&]<int K>() {
      const Record<int> four = tallies[K];
      total += four.words[0] + four.words[1] + four.words[2] + four.words[3];
    });
    sort.sums[0][run] = total;
    block.atomic_add(sort.sums[1] + run / sum_fan, total);
    block.atomic_add(sort.sums[2] + run / (sum_fan * sum_fan), total);
  }
};

template <class Real>
struct StartBins : OverRunsOfBins<Real> {
  template <class Block>
  static void run(const Block& /*block*/, const SortArguments<Real>& sort, int run) {
    int start = 0;
    unroll<3>([&]<int Level>() {
      const int own = Level == 0 ? run : Level == 1 ? run / sum_fan : run / (sum_fan * sum_fan);
#pragma unroll 8
      for (int before = Level == 2 ? 0 : own - own % sum_fan; before < own; ++before) start += sort.sums[Level][before];
    });
    auto* tallies = reinterpret_cast<Record<int>*>(sort.tallies + run * sum_fan);
    Array<Record<int>, sum_fan / 4> bins;
    unroll<sum_fan / 4>([&]<int K>() { bins[K] = tallies[K]; });
    unroll<sum_fan / 4>([&]<int K>() {
      Record<int> firsts;
      unroll<4>([&]<int I>() {
        firsts.words[I] = start;
        start += bins[K].words[I];
      });
      reinterpret_cast<Record<int>*>(sort.bins.first + run * sum_fan)[K] = firsts;
      tallies[K] = {};
    });
  }
};

template <class Real>
struct GroupIds : OverSlots<Real> {
  template <class Block>
  static void run(const Block& /*block*/, const SortArguments<Real>& sort, int slot) {
    const Array<int, 2> ticket = sort.tickets[slot];
    sort.ids[sort.bins.first[ticket[0]] + ticket[1]] = OverSlots<Real>::id_at(sort, slot);
  }
};

#ifndef __CUDACC_RTC__
template <class Real>
struct OrderCrowds : OverRunsOfBins<Real> {
  template <class Block>
  static void run(const Block& /*block*/, const SortArguments<Real>& sort, int run) {
    const int* first = sort.bins.first;
    const int end = smaller((run + 1) * sum_fan, sort.bins.count());
    if (first[end] - first[run * sum_fan] <= most_counted) return;
    for (int bin = run * sum_fan; bin < end; ++bin) {
      if (const int count = first[bin + 1] - first[bin]; count > most_counted)
        std::qsort(sort.ids + first[bin], count, sizeof(int), compare_ids);
    }
  }
};
#endif

template <class Real>
struct MoveToSlots : OverSlots<Real> {
  template <class Block>
  static void run(const Block& /*block*/, const SortArguments<Real>& sort, int slot) {
    const Store<Real>& store = sort.store;
    const auto position = store.positions[slot];
    const auto velocity = store.velocities[slot];
    const auto anchor = store.anchors[slot];
    const auto id = static_cast<int>(velocity.words[3]);
    const int target = OverSlots<Real>::target_of(sort, slot, id);

    store.next_positions[target] = position;
    store.next_velocities[target] = velocity;
    store.slot_of_id[id] = target;
    for (Int64 column = 0; column < sort.columns; ++column) {
      store.next_columns[column * store.padded + target] = store.columns[column * store.padded + slot];
    }
    unroll<3>([&]<int A>() {
      if (const int crossed = crossing(position.words[A], anchor.words[A]); crossed != 0)
        store.images[id][A] += crossed;
    });
  }
};

// Among several ranks, a negative id marks a particle that has gone.
template <class Work>
struct IfPresent : Work {
  template <class Block>
  static void run(const Block& block, const typename Work::Arguments& sort, int slot) {
    if (Work::id_at(sort, slot) >= 0) Work::run(block, sort, slot);
  }
};

// Leaves each slot's target, or -1, in the first word of its ticket.
template <class Real>
struct FindTargets : OverSlots<Real> {
  template <class Block>
  static void run(const Block& /*block*/, const SortArguments<Real>& sort, int slot) {
    const int id = sort.store.id_at(slot);
    sort.tickets[slot][0] = id < 0 ? -1 : OverSlots<Real>::target_of(sort, slot, id);
  }
};

// Comes once the sorted arrays are the present ones.
template <class Real>
struct DropAnchors : OverSlots<Real> {
  template <class Block>
  static void run(const Block& /*block*/, const SortArguments<Real>& sort, int slot) {
    sort.store.anchors[slot] = sort.store.positions[slot];
    if (slot != 0) return;
    Status& status = *sort.store.status;
    status.halt = never;
    status.pooled = status.sampled = 0;
  }
};

template <class Real>
struct LinkArguments {
  Store<Real> store;
  const Row* rows_by_id;
  const Record<int>* entries_by_id;
  const UInt32* pool_starts;  // by id, for rows that are over the capacity
  TermRows linked;
  int ids_per_entry;
};

// Copies each particle's terms to its slot, with slots in place of ids.
template <class Real>
struct Link {
  using Arguments = LinkArguments<Real>;
  static int items(const Arguments& link) { return link.store.count; }

  template <class Block>
  static void run(const Block& /*block*/, const Arguments& link, int slot) {
    const auto id = link.store.velocities[slot].words[3];
    const Row source = link.rows_by_id[id];
    const int capacity = link.linked.capacity;
    const Row row{source.count <= capacity ? static_cast<UInt32>(slot) * capacity : link.pool_starts[id], source.count};
    link.linked.rows[slot] = row;
    for (int i = 0; i < row.count; ++i) {
      Record<int> entry = link.entries_by_id[source.start + i];
      unroll<4>([&]<int K>() {
        if (K < link.ids_per_entry) entry.words[K] = link.store.slot_of_id[entry.words[K]];
      });
      link.linked.begin(row)[i] = entry;
    }
  }
};

}  // namespace sim::particles
