#pragma once

#include "particles/kernels/bulk.hpp"
#include "particles/kernels/noise.hpp"
#include "particles/kernels/state.hpp"

// Takes particles out, and splits them in two. A sort follows either.
namespace sim::particles {

template <class Real>
struct TurnoverArguments {
  Store<Real> store;
  UInt64* by_id;    // flags, and then their prefix sums
  UInt64* by_slot;  // likewise
  int* census;      // of each type
  int columns;
};

template <class Real>
struct OverPopulation {
  using Arguments = TurnoverArguments<Real>;
  static int items(const Arguments& turnover) { return turnover.store.count; }
};

template <class Real>
struct FlagSurvivors : OverPopulation<Real> {
  template <class Block>
  static void run(const Block& /*block*/, const TurnoverArguments<Real>& turnover, int id) {
    const UInt64 survives = turnover.store.fates[id] != Fate::removed ? 1 : 0;
    turnover.by_id[id] = turnover.by_slot[turnover.store.slot_of_id[id]] = survives;
  }
};

// Keeps the order of the slots, so that the next sort has little to move.
template <class Real>
struct CloseRanks : OverPopulation<Real> {
  template <class Block>
  static void run(const Block& block, const TurnoverArguments<Real>& turnover, int slot) {
    const Store<Real>& store = turnover.store;
    const auto position = store.positions[slot];
    const UInt64 target = turnover.by_slot[slot];
    if (target == turnover.by_slot[slot + 1]) {
      block.atomic_add(turnover.census + position.words[3], -1);
      return;
    }
    auto velocity = store.velocities[slot];
    const auto id = static_cast<int>(turnover.by_id[velocity.words[3]]);
    velocity.words[3] = id;
    store.next_positions[target] = position;
    store.next_velocities[target] = velocity;
    store.slot_of_id[id] = static_cast<int>(target);
    for (int column = 0; column < turnover.columns; ++column)
      store.next_columns[Int64{column} * store.padded + target] = store.column(column)[slot];
  }
};

template <class Real>
struct FlagMothers : OverPopulation<Real> {
  template <class Block>
  static void run(const Block& /*block*/, const TurnoverArguments<Real>& turnover, int id) {
    turnover.by_id[id] = turnover.store.fates[id] == Fate::divided ? 1 : 0;
  }
};

template <class Real>
struct DivisionArguments {
  TurnoverArguments<Real> turnover;
  int* chain_of_id;
  Array<double, 3>* origins;
  Int64 first_label;
  Int64 step;
  double scale;
  UInt32 seed;
  int dimensions;
  int radius_column;  // the other columns are shared out
  int species;        // the first fields, which are shared out too
  int fields;
  int total;       // the particles of all ranks
  Ledger mothers;  // the ids of all ranks' mothers, if there are several ranks
};

template <class Real>
struct Divide {
  using Arguments = DivisionArguments<Real>;
  using Word = typename Store<Real>::Word;
  static int items(const Arguments& division) { return division.turnover.store.count; }

  template <class Block>
  static void run(const Block& block, const Arguments& division, int mother) {
    const TurnoverArguments<Real>& turnover = division.turnover;
    const Store<Real>& store = turnover.store;
    const auto rank = static_cast<int>(turnover.by_id[mother]);
    if (turnover.by_id[mother] == turnover.by_id[mother + 1]) return;
    // This is the daughter's slot too.
    const int daughter = store.count + rank;
    const int slot = store.slot_of_id[mother];
    inherit(division, mother, daughter);
    const int turn = store.is_split ? division.mothers.before(store.id_at(slot)) : rank;
    store.labels[daughter] = division.first_label + turn;
    store.velocities[daughter] = store.velocities[slot];
    store.velocities[daughter].words[3] = division.total + turn;
    store.anchors[daughter] = store.anchors[slot];
    store.positions[daughter] = store.positions[slot];
    block.atomic_add(turnover.census + store.positions[slot].words[3], 1);

    const double shrink = division.dimensions == 3 ? 0.7937005259840998 : 0.7071067811865476;
    for (int column = 0; column < turnover.columns; ++column) {
      Real* values = store.columns + Int64{column} * store.padded;
      values[slot] = static_cast<Real>(values[slot] * (column == division.radius_column ? shrink : 0.5));
      values[daughter] = values[slot];
    }
    part(division, slot, daughter, store.labels[mother]);
  }

 private:
  static void inherit(const Arguments& division, int mother, int daughter) {
    const Store<Real>& store = division.turnover.store;
    store.fates[mother] = store.fates[daughter] = Fate::none;
    store.slot_of_id[daughter] = daughter;
    store.images[daughter] = store.images[mother];
    if (division.chain_of_id != nullptr) division.chain_of_id[daughter] = -1;
    if (division.origins != nullptr) division.origins[daughter] = division.origins[mother];
    for (int field = 0; field < division.fields; ++field) {
      if (field < division.species) store.user.at(field, mother) /= 2;
      store.user.at(field, daughter) = store.user.at(field, mother);
    }
  }

  // At random, but along a wall that a half would run into, unless there are walls all round.
  static Array<double, 3> direction(const Arguments& division, const Record<Word>& place, double radius, UInt64 label) {
    const Geometry& geometry = division.turnover.store.geometry;
    Array<double, 3> drawn =
        Noise<Lanes<double, 1>>(division.seed, division_site, division.step, label, label >> 32).normals();
    if (division.dimensions == 2) drawn[2] = 0;
    const auto length = [](const Array<double, 3>& v) { return ::sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]); };
    Array<double, 3> free = drawn;
    for (int axis = 0; axis < division.dimensions; ++axis) {
      if (geometry.top[axis] == 0) continue;
      const auto gap = static_cast<double>(smaller<UInt64>(place.words[axis], geometry.top[axis] - place.words[axis]));
      if (gap * geometry.tick[axis] < radius * (1 + ::fabs(drawn[axis]) / length(drawn))) free[axis] = 0;
    }
    const Array<double, 3> way = length(free) > 0 ? free : drawn;
    return {way[0] / length(way), way[1] / length(way), way[2] / length(way)};
  }

  static void part(const Arguments& division, int slot, int daughter, UInt64 label) {
    const Store<Real>& store = division.turnover.store;
    const double radius = store.column(division.radius_column)[slot];
    const Record<Word> place = store.positions[slot];
    const Array<double, 3> way = direction(division, place, radius, label);
    for (int axis = 0; axis < division.dimensions; ++axis) {
      // Images are counted from the anchors, so nothing may jump far across the box.
      constexpr double farthest = sizeof(Word) == 4 ? 0x1.8p29 : 0x1.8p61;
      const double ticks = ::fabs(way[axis]) * radius / (store.geometry.tick[axis] * division.scale);
      const auto shift = static_cast<Word>(::rint(smaller(ticks, farthest)));
      const auto top = static_cast<Word>(store.geometry.top[axis]);
      const Word centre = top == 0 ? place.words[axis] : smaller<Word>(larger(place.words[axis], shift), top - shift);
      store.positions[way[axis] < 0 ? slot : daughter].words[axis] = centre + shift;
      store.positions[way[axis] < 0 ? daughter : slot].words[axis] = centre - shift;
    }
  }
};

}  // namespace sim::particles
