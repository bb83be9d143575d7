#pragma once

#include <array>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "parallel/share.hpp"
#include "particles/kernels/state.hpp"
#include "scenario/box.hpp"

namespace sim::particles {

using Point = std::array<double, 3>;

constexpr std::array<const char*, part_count> part_names{"pairs", "bonds", "angles", "dihedrals"};
// What a part's energy is a function of.
constexpr std::array<const char*, part_count> coordinate_names{"r", "r", "theta", "phi"};
constexpr std::array<int, 3> term_parts{1, 2, 3};

constexpr int property_count = 3;
constexpr std::array<const char*, property_count> property_names{"mass", "radius", "charge"};
constexpr int mass_property = 0;
constexpr int radius_property = 1;
constexpr int charge_property = 2;

constexpr Int64 most_particles = 1'000'000'000;
constexpr std::size_t most_types = 256;

// Which items of a list this rank was dealt. One process holds them all, and needs no record of that.
struct Hand {
  std::vector<Int64> numbers;  // ascending
  int passed = 0;              // to other ranks

  // For the item of this number, which is the next. Returns `is_held`.
  bool deal(int number, bool is_held);
  [[nodiscard]] int number_at(int row) const { return numbers.empty() ? row : static_cast<int>(numbers[row]); }
  // Among `count` that are held. -1 if it is not one of them.
  [[nodiscard]] int row_of(Int64 number, int count) const;
  [[nodiscard]] parallel::Share share(int count) const;
};

// Whether this rank is the one that is dealt this number.
inline bool is_dealt_here(Int64 number) {
  const int ranks = parallel::size();
  return ranks == 1 || number % ranks == parallel::rank();
}
inline int count_dealt_here(int total) { return divide_up(total - parallel::rank(), parallel::size()); }
parallel::Share share_dealt_here(int total);

template <class T>
std::vector<T> joined(const std::vector<std::vector<T>>& lists) {
  std::vector<T> all;
  for (const std::vector<T>& list : lists) all.append_range(list);
  return all;
}

// Bonds, angles or dihedrals.
struct Terms {
  std::vector<std::string> kind_names;
  std::vector<int> kinds;
  std::vector<int> members;  // the ids of each term in turn
  Hand hand;                 // a term is with its first member

  [[nodiscard]] int count() const { return static_cast<int>(kinds.size()); }
  [[nodiscard]] int total() const { return count() + hand.passed; }
};

// What may happen at some time in a run.
struct Changes {
  bool divides = false;
  bool removes = false;
  std::array<bool, part_count> terms{};  // whether a part's may come, go or be renumbered

  [[nodiscard]] bool count() const { return divides || removes; }
  [[nodiscard]] bool any() const { return count() || terms != std::array<bool, part_count>{}; }
};

// How many particles there are of each type.
using Census = std::vector<int>;

// Particles and their topology, on the host and in the order of their ids. Several ranks are each dealt some, wherever
// those lie. The lists here are by row: the place among this rank's.
struct Configuration {
  std::optional<scenario::Box> box;
  std::vector<std::string> type_names;
  std::vector<int> types;
  std::vector<Point> positions;  // not wrapped into the box. These two go once the engine has started
  std::vector<Point> velocities;
  std::vector<int> chains;  // -1 for none
  int chain_count = 0;
  std::vector<char> is_mesh;  // by chain, up to the last that is one
  // What a file said. It is NaN, or past the end, where none did.
  std::array<std::vector<double>, property_count> properties;
  // Likewise, by name, what else an earlier run saved of each particle.
  std::map<std::string, std::vector<double>> amounts;
  std::array<Terms, part_count> terms;
  Changes changes;
  Hand hand;
  Census census;  // of all ranks, once all are made

  [[nodiscard]] int count() const { return static_cast<int>(types.size()); }
  [[nodiscard]] int total() const { return count() + hand.passed; }
  [[nodiscard]] int id_at(int row) const { return hand.number_at(row); }
  [[nodiscard]] int row_of(Int64 id) const { return hand.row_of(id, count()); }
  // Collective.
  [[nodiscard]] Point position_of(int id) const;

  // Every rank adds every particle and term. These return whether this one holds it.
  bool add(int type, const Point& position, int chain = -1);
  bool add_term(int kind, std::span<const int> ids);
  // For a caller that deals them by another rule, and fills the hand itself.
  void hold(int type, const Point& position, int chain);
  // Room for this many more on this rank.
  void reserve(std::size_t more);
};

// The place of a name in a list, where it is added if it is new.
int place_of(std::string_view name, std::vector<std::string>& names);
// The place in a list of the name that a setting gives. `what` is as in "type".
int find_named(const scenario::Setting& name, const std::vector<std::string>& names, std::string_view what);
// Which types a list names. If it is not given, all.
std::vector<bool> read_types(const scenario::Setting& list, const std::vector<std::string>& type_names);
// How many there are of some types.
double count_of(const std::vector<bool>& types, const Census& census);
std::vector<Int64> counting_numbers(Int64 count, Int64 first = 0);

}  // namespace sim::particles
