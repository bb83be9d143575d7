#pragma once

#include "ensemble/kernels/record.hpp"
#include "parallel/share.hpp"

// Which rank holds which system. Tiles are dealt round like cards, so that all get a part of a grid's slow regions.
namespace sim::ensemble::deal {

inline int owner(Int64 system) { return static_cast<int>(system / Sheet::tile % parallel::size()); }
inline bool is_own(Int64 system) { return owner(system) == parallel::rank(); }
// Whether any of `count` systems from this one is.
inline bool has_any(Int64 first, Int64 count) {
  const Int64 tiles_to_own = (parallel::rank() - owner(first) + parallel::size()) % parallel::size();
  return (first / Sheet::tile + tiles_to_own) * Sheet::tile < first + count;
}

// From a system's number to its place on its rank, and back.
inline Int64 place_of(Int64 system) {
  return system / Sheet::tile / parallel::size() * Sheet::tile + system % Sheet::tile;
}
inline Int64 system_at(Int64 place) {
  return (place / Sheet::tile * parallel::size() + parallel::rank()) * Sheet::tile + place % Sheet::tile;
}

// The root holds the most.
inline Int64 held(Int64 systems, Int64 by = parallel::rank()) {
  const Int64 round = Int64{Sheet::tile} * parallel::size();
  return systems / round * Sheet::tile + std::clamp<Int64>(systems % round - by * Sheet::tile, 0, Sheet::tile);
}

// Collective. Sends each item to the rank that `rank_of` gives it, and returns those that came.
template <class Item, class RankOf>
std::vector<Item> send_each(const std::vector<Item>& items, RankOf rank_of) {
  std::vector<std::vector<Item>> to_each(parallel::size());
  for (const Item& item : items) to_each[rank_of(item)].push_back(item);
  std::vector<Item> received;
  for (const std::vector<Item>& list : parallel::all_to_all(std::move(to_each))) received.append_range(list);
  return received;
}

inline parallel::Share systems(Int64 count) { return parallel::Share::dealt(count, Sheet::tile); }
inline parallel::Share tiles(Int64 systems) {
  return parallel::Share::dealt(divide_up<Int64>(systems, Sheet::tile), 1);
}

}  // namespace sim::ensemble::deal
