#pragma once

#include "particles/kernels/records.hpp"

namespace sim::coupling {

// What particles leave in cells, as whole numbers, whose sums do not depend on their order. Each cell also notes one
// of the particles that touched it, and that one hands the sums to the fluid. So the work follows the particles, and
// empty fluid costs nothing.
template <class Word, int Count>
struct Deposits {
  Word* words;

  Deposits(void* all, Int64 cell) : words(static_cast<Word*>(all) + cell * (Count + 1)) {}

  template <class Block>
  void add(const Block& block, int which, Word amount) const {
    block.atomic_add(words + which, amount);
  }

  // Any of the claims may be the one that stands.
  void claim(int slot) const { *static_cast<volatile Word*>(words + Count) = static_cast<Word>(slot); }
  [[nodiscard]] bool is_claimed_by(int slot) const { return words[Count] == static_cast<Word>(slot); }

  [[nodiscard]] bool is_empty() const {
    Word bits = 0;
    unroll<Count>([&]<int K>() { bits |= words[K]; });
    return bits == 0;
  }

  [[nodiscard]] Word take(int which) const {
    const Word amount = words[which];
    words[which] = 0;
    return amount;
  }
};

// One cell's impulse, in lattice units.
template <class Real>
struct Impulse : Deposits<typename particles::WordsOf<Real>::Word, 3> {
  using Word = typename particles::WordsOf<Real>::Word;
  using Signed = typename particles::WordsOf<Real>::Signed;
  // A cell can take half of a unit of momentum in a step, which no sound flow comes near.
  static constexpr Real counts_per_unit = sizeof(Real) == 4 ? 0x1p32 : 0x1p62;

  using Deposits<Word, 3>::Deposits;

  // In single precision, one atomic adds both x and y. A negative x then borrows from y.
  template <class Block, int D>
  void add_counts(const Block& block, const Array<Signed, D>& counts) const {
    if constexpr (sizeof(Word) == 4) {
      block.atomic_add(reinterpret_cast<UInt64*>(this->words),
                       static_cast<UInt64>(Int64{counts[0]}) + (static_cast<UInt64>(Int64{counts[1]}) << 32));
    }
    unroll<D, sizeof(Word) == 4 ? 2 : 0>([&]<int A>() { this->add(block, A, static_cast<Word>(counts[A])); });
  }

  // Calls use(impulse), unless there is none, and empties the cell.
  template <int D, class Use>
  void take_all(Use use) const {
    auto& stored = *reinterpret_cast<particles::Record<Word>*>(this->words);
    particles::Record<Word> held = stored;
    if ((held.words[0] | held.words[1] | held.words[2]) == 0) return;
    stored = {0, 0, 0, held.words[3]};
    if constexpr (sizeof(Word) == 4) held.words[1] += held.words[0] >> 31;
    Array<Real, D> impulse;
    unroll<D>([&]<int A>() { impulse[A] = static_cast<Real>(static_cast<Signed>(held.words[A])) / counts_per_unit; });
    use(impulse);
  }
};

}  // namespace sim::coupling
