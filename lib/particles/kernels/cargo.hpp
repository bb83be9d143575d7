#pragma once

#include "particles/kernels/bulk.hpp"
#include "particles/kernels/state.hpp"

// Work on rows of words, whatever they mean, with which particles and terms are packed, unpacked and renumbered.
namespace sim::particles {

// Rows that start every `stride` words.
struct Strided {
  int* words;
  Int64 stride;

  [[nodiscard]] int* row(Int64 number) const { return words + number * stride; }
  [[nodiscard]] int& operator[](Int64 number) const { return *row(number); }
  [[nodiscard]] Strided from_word(Int64 word) const { return {words + word, stride}; }
};

// The rows that a list names, or with no list, the first of them in order. A negative number names none.
struct Picked {
  Strided rows;
  Strided list;

  [[nodiscard]] int number(int item) const { return list.words != nullptr ? list[item] : item; }
};

struct CarryArguments {
  Picked to;
  Picked from;
  int count;
  int words;  // of each row
};

// Rows are whole `Piece`s, and are aligned as those are.
template <class Piece>
struct Carry {
  using Arguments = CarryArguments;
  using Numbers = double;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& /*numbers*/) {
    // A copy, which the stores cannot be taken to change.
    const Arguments carry = arguments;
    const int pieces = carry.words / static_cast<int>(sizeof(Piece) / sizeof(int));
    block.for_each_run(carry.count, [&](Int64 first, Int64 end) {
      for (int piece = 0; piece < pieces; ++piece) {
        for (auto item = static_cast<int>(first); item < end; ++item) {
          const int target = carry.to.number(item);
          if (target < 0) continue;
          reinterpret_cast<Piece*>(carry.to.rows.row(target))[piece] =
              reinterpret_cast<const Piece*>(carry.from.rows.row(carry.from.number(item)))[piece];
        }
      }
    });
  }
};

struct RenumberArguments {
  Strided ids;
  Ledger gone;
  int count;
};

// Those that have gone become -1, and the rest close ranks.
struct Renumber {
  using Arguments = RenumberArguments;
  static int items(const Arguments& renumber) { return renumber.count; }

  template <class Block>
  static void run(const Block& /*block*/, const Arguments& renumber, int item) {
    int& id = renumber.ids[item];
    const int before = renumber.gone.before(id);
    id = before < renumber.gone.count && renumber.gone.numbers[before] == id ? -1 : id - before;
  }
};

// A particle or a term that a kernel has flagged.
struct Mark {
  int id;
  int kind;
  int flag;
  int row;
};

struct CollectArguments {
  Strided ids;
  Strided kinds;
  Strided flags;
  Mark* marks;
  int* found;
  int unflagged;
  int count;
};

// In any order.
struct Collect {
  using Arguments = CollectArguments;
  static int items(const Arguments& collect) { return collect.count; }

  template <class Block>
  static void run(const Block& block, const Arguments& collect, int row) {
    if (collect.flags[row] == collect.unflagged) return;
    collect.marks[block.atomic_add(collect.found, 1)] = {collect.ids[row], collect.kinds[row], collect.flags[row], row};
  }
};

}  // namespace sim::particles
