#pragma once

#include "coupling/kernels/deposits.hpp"

// On a GPU, each particle adds to the cells' sums with atomics. Unless particles touch much of the fluid, it also
// claims those cells and notes the first of them `by_slot`. The one whose claim stands hands the sums over, so empty
// fluid costs nothing.
namespace sim::coupling {

// Of one cell. They lie together, and then comes the claim.
template <class Kind>
class CellSums {
  using Signed = typename Kind::Signed;
  using Word = typename particles::WordsOf<typename Kind::Reach::Weight>::Word;
  static constexpr bool is_narrow = sizeof(Word) == 4;
  struct alignas(Kind::room % 2 != 0 ? 16 : 8) Words : Array<Word, Kind::room + 1> {};

 public:
  CellSums(const typename Kind::Arguments& arguments, Int64 cell)
      : words_(static_cast<Words*>(Kind::depot(arguments).sums)[cell]) {}

  // Narrow x and y share one atomic. A negative x then borrows from y.
  template <class Block>
  void add(const Block& block, const Array<Signed, Kind::count>& counts) const {
    if constexpr (is_narrow) {
      block.atomic_add(reinterpret_cast<UInt64*>(&words_),
                       static_cast<UInt64>(Int64{counts[0]}) + (static_cast<UInt64>(Int64{counts[1]}) << 32));
    }
    unroll<Kind::count, is_narrow ? 2 : 0>([&]<int K>() {
      if (counts[K] != 0) block.atomic_add(&words_[K], static_cast<Word>(counts[K]));
    });
  }

  // Any of the claims may be the one that stands.
  void claim(int slot) const { static_cast<volatile Word&>(words_[Kind::room]) = static_cast<Word>(slot); }
  [[nodiscard]] bool is_claimed_by(int slot) const { return words_[Kind::room] == static_cast<Word>(slot); }

  // Calls use(sums), unless there are none, and empties the cell.
  template <class Use>
  void take(Use use) const {
    Words held = words_;
    Word bits = 0;
    unroll<Kind::count>([&]<int K>() { bits |= held[K]; });
    if (bits == 0) return;
    Words emptied{};
    emptied[Kind::room] = held[Kind::room];
    words_ = emptied;
    if constexpr (is_narrow) held[1] += held[0] >> 31;
    Array<Signed, Kind::count> sums;
    unroll<Kind::count>([&]<int K>() { sums[K] = static_cast<Signed>(held[K]); });
    use(sums);
  }

 private:
  Words& words_;
};

struct ByAtomics {
  template <class Kind, class Block>
  static void post(const Block& block, const typename Kind::Arguments& arguments, int slot,
                   const typename Kind::Reach& reach, const Parcel<Kind::count>& parcel) {
    auto* firsts = static_cast<particles::Record<int>*>(Kind::depot(arguments).by_slot);
    if (firsts != nullptr) firsts[slot] = {reach.first()[0], reach.first()[1], reach.first()[2], 0};
    Kind::spread(arguments, reach, parcel, [&](const auto& contact, const auto& counts) {
      const CellSums<Kind> sums(arguments, contact.number());
      sums.add(block, counts);
      if (firsts != nullptr) sums.claim(slot);
    });
  }
};

// Hands over the sums, by their claims.
template <class Kind>
struct TakeClaimed {
  using Arguments = typename Kind::Arguments;
  using Numbers = typename Kind::Numbers;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    if (!arguments.gate.is_open()) return;
    block.for_each_run(arguments.particles.store.count, [&](Int64 slot, Int64 /*end*/) {
      const auto first = static_cast<const particles::Record<int>*>(Kind::depot(arguments).by_slot)[slot];
      const typename Kind::Reach::Cells cells(arguments.fluid, {first.words[0], first.words[1], first.words[2]});
      cells.for_each_contact([&](const auto& contact, const Cell& /*steps*/) {
        const CellSums<Kind> held(arguments, contact.number());
        if (!held.is_claimed_by(static_cast<int>(slot))) return;
        held.take([&](const auto& sums) {
          Kind::hand_over(arguments, numbers, lattice::OneCell{contact.cell()}, sums, true);
        });
      });
    });
  }
};

// The same to the bit, by looking at every cell.
template <class Kind>
struct SweepCells {
  using Arguments = typename Kind::Arguments;
  using Numbers = typename Kind::Numbers;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    if (!arguments.gate.is_open()) return;
    const FieldRange held = arguments.fluid.extent.held_cells();
    block.for_each_run(held.count(), [&](Int64 number, Int64 /*end*/) {
      CellSums<Kind>(arguments, number).take([&](const auto& sums) {
        const lattice::OneCell cell{lattice::shifted(lattice::numbered_cell(number, held.extent), held.first)};
        Kind::hand_over(arguments, numbers, cell, sums, true);
      });
    });
  }
};

}  // namespace sim::coupling
