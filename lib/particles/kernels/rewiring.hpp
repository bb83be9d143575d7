#pragma once

#include "particles/kernels/state.hpp"

// Changes the lists of terms, and makes each particle's tables from them again.
namespace sim::particles {

// A term as the member at `place` lists it. It is read from whichever end is nearer.
inline Record<int> term_entry(const int* members, int part, int place, int term) {
  const bool is_reversed = 2 * place > part;
  const int role = is_reversed ? part - place : place;
  Record<int> entry{0, 0, 0, 2 * term + role};
  for (int other = 0, word = 0; other <= part; ++other) {
    if (other != role) entry.words[word++] = members[is_reversed ? part - other : other];
  }
  return entry;
}

// A table by id. Its rows are null if there is none.
struct Links {
  Row* rows;
  Record<int>* entries;
  UInt32* starts;

  template <class Visit>
  void for_each(int id, Visit visit) const {
    if (rows == nullptr) return;
    const Row row = rows[id];
    for (int i = 0; i < row.count; ++i) visit(entries[row.start + i]);
  }
};

struct TermArguments {
  int* members;
  int* endings;  // by term: whether its own rules end it
  const int* bond_endings;
  Links bonds;
  Links own;
  const Fate* fates;
  UInt64* sums;
  int count;
  int part;
  int particles;

  [[nodiscard]] int* members_of(int term) const { return members + Int64{term} * (part + 1); }
};

struct OverTerms {
  using Arguments = TermArguments;
  static int items(const Arguments& terms) { return terms.count; }
};

struct OverMembers {
  using Arguments = TermArguments;
  static int items(const Arguments& terms) { return terms.particles; }
};

// The bonds come last, since the other terms look at their endings.
struct FlagLastingTerms : OverTerms {
  template <class Block>
  static void run(const Block& /*block*/, const Arguments& terms, int term) {
    const int* members = terms.members_of(term);
    bool ends = terms.endings[term] != 0;
    terms.endings[term] = 0;
    for (int place = 0; place <= terms.part; ++place) {
      ends |= terms.fates != nullptr && terms.fates[members[place]] == Fate::removed;
      ends |= terms.part > 1 && place > 0 && is_severed(terms, members[place - 1], members[place]);
    }
    terms.sums[term] = ends ? 0 : 1;
  }

 private:
  // Whether the last bond between the two is ending.
  static bool is_severed(const Arguments& terms, int first, int second) {
    int joining = 0;
    int ending = 0;
    terms.bonds.for_each(first, [&](const Record<int>& bond) {
      if (bond.words[0] != second) return;
      ++joining;
      ending += terms.bond_endings[bond.words[3] >> 1];
    });
    return joining > 0 && ending == joining;
  }
};

struct TermColumns {
  int* members;
  int* kinds;
  Int64* labels;
};

struct CloseUpArguments {
  TermColumns from;
  TermColumns to;
  const UInt64* places;  // the sums of the flags
  int count;
  int part;
};

struct CloseUpTerms {
  using Arguments = CloseUpArguments;
  static int items(const Arguments& close) { return close.count; }

  template <class Block>
  static void run(const Block& /*block*/, const Arguments& close, int term) {
    const auto place = static_cast<Int64>(close.places[term]);
    if (close.places[term] == close.places[term + 1]) return;
    for (Int64 member = 0, size = close.part + 1; member < size; ++member)
      close.to.members[place * size + member] = close.from.members[term * size + member];
    close.to.kinds[place] = close.from.kinds[term];
    close.to.labels[place] = close.from.labels[term];
  }
};

// Once the flags are summed. A row keeps its place and its order.
struct PruneLinks : OverMembers {
  template <class Block>
  static void run(const Block& /*block*/, const Arguments& terms, int id) {
    const Row row = terms.own.rows[id];
    Record<int>* entries = terms.own.entries + row.start;
    int kept = 0;
    for (int i = 0; i < row.count; ++i) {
      Record<int> entry = entries[i];
      const UInt64* place = terms.sums + (entry.words[3] >> 1);
      entry.words[3] = 2 * static_cast<int>(place[0]) + (entry.words[3] & 1);
      entries[kept] = entry;
      kept += static_cast<int>(place[1] - place[0]);
    }
    terms.own.rows[id].count = kept;
  }
};

struct RenumberMembers : OverTerms {
  template <class Block>
  static void run(const Block& /*block*/, const Arguments& terms, int term) {
    int* members = terms.members_of(term);
    for (int place = 0; place <= terms.part; ++place) members[place] = static_cast<int>(terms.sums[members[place]]);
  }
};

struct CountLinks : OverTerms {
  template <class Block>
  static void run(const Block& block, const Arguments& terms, int term) {
    for (int place = 0; place <= terms.part; ++place)
      block.atomic_add(terms.sums + terms.members_of(term)[place], UInt64{1});
  }
};

struct StartLinks : OverMembers {
  template <class Block>
  static void run(const Block& /*block*/, const Arguments& terms, int id) {
    terms.own.starts[id] = static_cast<UInt32>(terms.sums[id]);
    terms.own.rows[id] = {terms.own.starts[id], 0};
  }
};

struct FillLinks : OverTerms {
  template <class Block>
  static void run(const Block& block, const Arguments& terms, int term) {
    const int* members = terms.members_of(term);
    for (int place = 0; place <= terms.part; ++place) {
      Row& row = terms.own.rows[members[place]];
      terms.own.entries[row.start + block.atomic_add(&row.count, 1)] = term_entry(members, terms.part, place, term);
    }
  }
};

// Forces are summed in the order of a row, so that must not depend on which thread came first.
struct OrderLinks : OverMembers {
  template <class Block>
  static void run(const Block& /*block*/, const Arguments& terms, int id) {
    const Row row = terms.own.rows[id];
    Record<int>* entries = terms.own.entries + row.start;
    for (int next = 1; next < row.count; ++next) {
      const Record<int> entry = entries[next];
      int place = next;
      for (; place > 0 && entries[place - 1].words[3] > entry.words[3]; --place) entries[place] = entries[place - 1];
      entries[place] = entry;
    }
  }
};

struct ExclusionArguments {
  Array<Links, part_count> terms;
  Links excluded;
  UInt64* sums;
  int particles;
  int up_to;

  // One that can be reached in two ways comes twice, which does no harm.
  template <class Visit>
  void for_each_excluded(int id, Visit visit) const {
    const auto onward = [&](int from, int before, int depth, auto next) {
      if (depth > up_to) return;
      terms[1].for_each(from, [&](const Record<int>& bond) {
        if (bond.words[0] == before) return;
        visit(bond.words[0]);
        next(bond.words[0]);
      });
    };
    onward(id, id, 1, [&](int second) {
      onward(second, id, 2, [&](int third) { onward(third, second, 3, [](int /*fourth*/) {}); });
    });
    for (int part = 2; part <= up_to; ++part) {
      terms[part].for_each(id, [&](const Record<int>& entry) {
        if ((entry.words[3] & 1) == 0) visit(entry.words[part - 1]);
      });
    }
  }
};

struct OverExcluders {
  using Arguments = ExclusionArguments;
  static int items(const Arguments& exclusions) { return exclusions.particles; }
};

struct CountExclusions : OverExcluders {
  template <class Block>
  static void run(const Block& /*block*/, const Arguments& exclusions, int id) {
    UInt64 count = 0;
    exclusions.for_each_excluded(id, [&](int /*other*/) { ++count; });
    exclusions.sums[id] = divide_up<UInt64>(count, 4);
  }
};

struct FillExclusions : OverExcluders {
  template <class Block>
  static void run(const Block& /*block*/, const Arguments& exclusions, int id) {
    const auto start = static_cast<UInt32>(exclusions.sums[id]);
    exclusions.excluded.starts[id] = start;
    exclusions.excluded.rows[id] = {start, static_cast<int>(exclusions.sums[id + 1] - start)};
    Record<int>* entries = exclusions.excluded.entries + start;
    UInt64 count = 0;
    exclusions.for_each_excluded(id, [&](int other) {
      entries[count / 4].words[count % 4] = other;
      ++count;
    });
    for (; count % 4 != 0; ++count) entries[count / 4].words[count % 4] = id;
  }
};

struct JoinArguments {
  const int* partners;  // whom each particle would bond to, or -1
  UInt64* sums;         // of new bonds in the low half, and of all the entries of `links` in the high
  Links links;
  Record<int>* next_entries;
  TermColumns bonds;
  Int64 first_label;
  int first_bond;
  int particles;
  int kind;
};

struct OverSuitors {
  using Arguments = JoinArguments;
  static int items(const Arguments& join) { return join.particles; }
  static bool is_matched(const Arguments& join, int id) {
    return join.partners[id] >= 0 && join.partners[join.partners[id]] == id;
  }
};

struct FlagCouples : OverSuitors {
  template <class Block>
  static void run(const Block& /*block*/, const Arguments& join, int id) {
    const UInt64 gained = is_matched(join, id) ? 1 : 0;
    join.sums[id] = (join.links.rows[id].count + gained) << 32 | (join.partners[id] > id ? gained : 0);
  }
};

// A new bond has a higher number than any other, so it goes at the end of its members' rows.
struct JoinCouples : OverSuitors {
  template <class Block>
  static void run(const Block& /*block*/, const Arguments& join, int id) {
    Row row{static_cast<UInt32>(join.sums[id] >> 32), 0};
    Record<int>* entries = join.next_entries + row.start;
    join.links.for_each(id, [&](const Record<int>& entry) { entries[row.count++] = entry; });
    if (is_matched(join, id)) entries[row.count++] = {join.partners[id], 0, 0, 2 * add_bond(join, id)};
    join.links.starts[id] = row.start;
    join.links.rows[id] = row;
  }

 private:
  // Returns its number. The member with the lower id writes it.
  static int add_bond(const Arguments& join, int id) {
    const int partner = join.partners[id];
    const auto turn = static_cast<int>(join.sums[smaller(id, partner)] & 0xFFFFFFFF);
    const int bond = join.first_bond + turn;
    if (id > partner) return bond;
    join.bonds.members[Int64{2} * bond] = id;
    join.bonds.members[Int64{2} * bond + 1] = partner;
    join.bonds.kinds[bond] = join.kind;
    join.bonds.labels[bond] = join.first_label + turn;
    return bond;
  }
};

}  // namespace sim::particles
