#pragma once

#include "particles/kernels/bins.hpp"
#include "particles/kernels/cargo.hpp"

// Which ranks a particle belongs to or lies near, and how much work lies where.
namespace sim::particles {

// The domains along one axis. Slab i runs from edges[i] up to edges[i + 1].
struct Slabs {
  const UInt64* edges;
  int count;

  [[nodiscard]] int at(UInt32 spot) const {
    int slab = 0;
    while (slab + 1 < count && edges[slab + 1] <= spot) ++slab;
    return slab;
  }

  // The first of those within `width` of a spot in `slab`, which may be negative, and how many they are.
  [[nodiscard]] Array<int, 2> near(UInt32 spot, int slab, UInt32 width) const {
    int first = slab;
    int found = 1;
    for (; found < count && static_cast<UInt32>(spot - edges[wrap(first - 1, count) + 1]) < width; ++found) --first;
    while (found < count && static_cast<UInt32>(edges[wrap(first + found, count)] - spot) < width) ++found;
    return {first, found};
  }
};

// Spots that lie in rows of words.
struct Spots {
  Strided rows;
  int step;  // from one axis to the next

  [[nodiscard]] Spot operator[](int item) const {
    const int* row = rows.row(item);
    return {static_cast<UInt32>(row[0]), static_cast<UInt32>(row[step]), static_cast<UInt32>(row[2 * step])};
  }
};

struct Ticket {
  int item;
  int rank;
  int turn;  // among those for that rank
};

struct RouteArguments {
  Array<Slabs, 3> slabs;
  Spots spots;
  Strided ids;  // an item with a negative id goes nowhere
  Region core;  // nor does one in here
  Spot width;
  int spared;  // a rank that is sent nothing, or -1
  int count;
  int ranks;
  int* tallies;  // for each rank, and then for all
  Ticket* tickets;
  int room;  // for tickets
};

// Gives an item a ticket to each rank whose domain holds it or is within the width of it.
struct IssueTickets {
  using Arguments = RouteArguments;
  static int items(const Arguments& route) { return route.count; }

  template <class Block>
  static void run(const Block& block, const Arguments& route, int item) {
    const Spot spot = route.spots[item];
    if (route.core.holds(spot) || route.ids[item] < 0) return;
    Array<Array<int, 2>, 3> near;
    unroll<3>([&]<int A>() { near[A] = route.slabs[A].near(spot[A], route.slabs[A].at(spot[A]), route.width[A]); });
    const auto slab = [&](int axis, int turn) { return wrap(near[axis][0] + turn, route.slabs[axis].count); };
    for (int z = 0; z < near[2][1]; ++z) {
      for (int y = 0; y < near[1][1]; ++y) {
        for (int x = 0; x < near[0][1]; ++x) {
          const int rank = slab(0, x) + route.slabs[0].count * (slab(1, y) + route.slabs[1].count * slab(2, z));
          if (rank == route.spared) continue;
          const int ticket = block.atomic_add(route.tallies + route.ranks, 1);
          const int turn = block.atomic_add(route.tallies + rank, 1);
          if (ticket < route.room) route.tickets[ticket] = {item, rank, turn};
        }
      }
    }
  }
};

struct QueueArguments {
  const Ticket* tickets;
  const int* starts;  // of each rank's items
  int* items;
  int count;
};

struct QueueByRank {
  using Arguments = QueueArguments;
  static int items(const Arguments& queue) { return queue.count; }

  template <class Block>
  static void run(const Block& /*block*/, const Arguments& queue, int number) {
    const Ticket ticket = queue.tickets[number];
    queue.items[queue.starts[ticket.rank] + ticket.turn] = ticket.item;
  }
};

// Each slab's work is told in this many slices.
constexpr int slices_per_slab = 256;

struct WeighArguments {
  Array<Slabs, 3> slabs;
  Spots spots;
  Array<UInt64*, 3> slices;
  const Row* lists;
  int listed;  // how many of the particles have lists
  int count;
};

struct Weigh {
  using Arguments = WeighArguments;
  static int items(const Arguments& weigh) { return weigh.count; }

  template <class Block>
  static void run(const Block& block, const Arguments& weigh, int slot) {
    // Moving and sorting a particle costs as much as this many neighbours do.
    constexpr int own_work = 24;
    const UInt64 work = own_work + (slot < weigh.listed ? weigh.lists[slot].count : 0);
    const Spot spot = weigh.spots[slot];
    unroll<3>([&]<int A>() {
      const Slabs& slabs = weigh.slabs[A];
      if (slabs.count == 1) return;
      const int slab = slabs.at(spot[A]);
      const UInt64 slice =
          (spot[A] - slabs.edges[slab]) * slices_per_slab / (slabs.edges[slab + 1] - slabs.edges[slab]);
      block.atomic_add(weigh.slices[A] + slab * slices_per_slab + slice, work);
    });
  }
};

// Anchors do not travel, so the faces crossed since they were dropped are counted first.
template <class Real>
struct CountLaps {
  using Arguments = Store<Real>;
  static int items(const Arguments& store) { return store.count; }

  template <class Block>
  static void run(const Block& /*block*/, const Arguments& store, int slot) {
    unroll<3>([&]<int A>() {
      if (const int crossed = crossing(store.positions[slot].words[A], store.anchors[slot].words[A]); crossed != 0)
        store.images[slot][A] += crossed;
    });
  }
};

}  // namespace sim::particles
