#pragma once

#include "particles/kernels/routes.hpp"

// Terms on their way between ranks, and how they find their members where they arrive.
namespace sim::particles {

// Finds the slot of an id among the own particles and the ghosts. It is a hash table, at most half full.
struct Directory {
  struct Entry {
    int claims;
    int slot;
  };

  Entry* entries;
  Strided ids;  // by slot
  int bits;

  [[nodiscard]] UInt32 first_try(int id) const { return static_cast<UInt32>(id) * 0x9E3779B1U >> (32 - bits); }
  [[nodiscard]] UInt32 next_try(UInt32 place) const { return (place + 1) & ((1U << bits) - 1); }

  // -1 if it is not here.
  [[nodiscard]] int slot_of(int id) const {
    for (UInt32 place = first_try(id); entries[place].claims > 0; place = next_try(place)) {
      if (ids[entries[place].slot] == id) return entries[place].slot;
    }
    return -1;
  }
};

struct EnrolArguments {
  Directory directory;
  int first;
  int count;
};

struct Enrol {
  using Arguments = EnrolArguments;
  static int items(const Arguments& enrol) { return enrol.count; }

  template <class Block>
  static void run(const Block& block, const Arguments& enrol, int item) {
    const Directory& directory = enrol.directory;
    UInt32 place = directory.first_try(directory.ids[enrol.first + item]);
    while (block.atomic_add(&directory.entries[place].claims, 1) != 0) place = directory.next_try(place);
    directory.entries[place].slot = enrol.first + item;
  }
};

// The words of a term in transit. Its coefficients follow them.
struct TermRecord {
  Spot spot;  // of the first member
  int slot;   // likewise, on the rank that it comes from
  int number;
  int kind;
  Array<int, 2> label;
  Array<int, 4> members;  // ids
};

struct TermRecords {
  Strided rows;

  [[nodiscard]] TermRecord& operator[](int item) const { return *reinterpret_cast<TermRecord*>(rows.row(item)); }
};

struct LocateArguments {
  TermRecords records;
  Spots spots;
  int count;
};

struct LocateTerms {
  using Arguments = LocateArguments;
  static int items(const Arguments& locate) { return locate.count; }

  template <class Block>
  static void run(const Block& /*block*/, const Arguments& locate, int item) {
    locate.records[item].spot = locate.spots[locate.records[item].slot];
  }
};

// The bits of infinity. Spans are compared as bits.
constexpr UInt64 infinite_span = 0x7FF0000000000000;

struct SeatingArguments {
  TermRecords records;
  Directory directory;
  Spots spots;
  Array<double, 3> tick;  // the length of a spot's unit
  UInt64* by_slot;        // how many terms each particle is the first member of, and then the prefix sums of that
  int* turns;             // by record: its turn among those, or -1 if it is of no use here
  int* numbers;           // of the terms, grouped by first member
  UInt64* span;           // the bits of the farthest that an own term's members are apart along an axis
  int part;
  int count;
  int own;            // particles
  bool keeps_remote;  // whether a term among ghosts alone is of use
};

struct OverArrivals {
  using Arguments = SeatingArguments;
  static int items(const Arguments& seating) { return seating.count; }
};

// Puts slots in place of the members' ids. A member that is not here is infinitely far away.
struct FindMembers : OverArrivals {
  template <class Block>
  static void run(const Block& block, const Arguments& seating, int item) {
    Array<int, 4>& members = seating.records[item].members;
    bool is_whole = true;
    bool is_of_use = seating.keeps_remote;
    for (int place = 0; place <= seating.part; ++place) {
      members[place] = seating.directory.slot_of(members[place]);
      is_whole &= members[place] >= 0;
      is_of_use |= members[place] < seating.own;
    }
    seating.turns[item] =
        is_whole && is_of_use ? static_cast<int>(block.atomic_add(seating.by_slot + members[0], UInt64{1})) : -1;
    if (members[0] < 0 || members[0] >= seating.own) return;
    block.atomic_max(seating.span, is_whole ? with_bits_of<UInt64>(span_of(seating, members)) : infinite_span);
  }

 private:
  static double span_of(const Arguments& seating, const Array<int, 4>& members) {
    double span = 0;
    for (int place = 1; place <= seating.part; ++place) {
      for (int other = 0; other < place; ++other) {
        const Spot here = seating.spots[members[place]];
        const Spot there = seating.spots[members[other]];
        unroll<3>(
            [&]<int A>() { span = larger(span, smaller(here[A] - there[A], there[A] - here[A]) * seating.tick[A]); });
      }
    }
    return span;
  }
};

struct GroupTerms : OverArrivals {
  template <class Block>
  static void run(const Block& /*block*/, const Arguments& seating, int item) {
    const TermRecord& term = seating.records[item];
    if (seating.turns[item] >= 0) seating.numbers[seating.by_slot[term.members[0]] + seating.turns[item]] = term.number;
  }
};

// Replaces each turn by the term's place in the order of first members and then of numbers, which every run has alike.
struct SeatTerms : OverArrivals {
  template <class Block>
  static void run(const Block& /*block*/, const Arguments& seating, int item) {
    if (seating.turns[item] < 0) return;
    const TermRecord& term = seating.records[item];
    const UInt64* group = seating.by_slot + term.members[0];
    auto seat = static_cast<int>(group[0]);
    for (UInt64 other = group[0]; other < group[1]; ++other) seat += seating.numbers[other] < term.number ? 1 : 0;
    seating.turns[item] = seat;
  }
};

}  // namespace sim::particles
