#pragma once

#include "particles/kernels/state.hpp"

#ifndef __CUDACC_RTC__
#include "device/cpu/kernels/vector.hpp"
#endif

// How each backend walks the particles and their neighbour lists. Lanes run across particles, except within a list,
// where they run across one particle's neighbours: lists then need no padding, and are read in order.
//
// `sum_rows` calls `visitor_of(slot)` for each particle, and gives what that returns batches of neighbours, as
// (slots, is_listed, sums).
namespace sim::particles {

#ifdef __CUDACC_RTC__

// `Size` threads of a warp take their particles' lists in turn, `Depth` entries a thread at a time. They have `Size`
// particles, unless the team `Spreads`: then they have `turns`, a power of two, and the spare threads repeat the
// others' remaining work. That gives the same bits, and sooner if there are too few particles to fill the GPU.
template <class Real, int Size, int Depth, bool Spreads = false>
struct WarpTeam {
  using L = Lanes<Real, 1>;

  template <class Block, class Body>
  static void for_each_group(const Block& block, int padded, int turns, Body body) {
    if constexpr (Spreads) {
      block.for_each_run(Int64{padded} * Size >> (__ffs(turns) - 1), [&](Int64 thread, Int64 /*end*/) {
        body(static_cast<int>(thread) / Size * turns + (static_cast<int>(thread) & (turns - 1)));
      });
    } else {
      block.for_each_run(padded, [&](Int64 slot, Int64 /*end*/) { body(static_cast<int>(slot)); });
    }
  }

  static void fetch_early(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

  template <int K, class VisitorOf>
  static Array<Real, K> sum_rows(const NeighbourRows& lists, int slot, int spread_turns, VisitorOf visitor_of) {
    const int turns = Spreads ? spread_turns : Size;
    const int own_turn = slot & (turns - 1);
    const int member = Spreads ? static_cast<int>(threadIdx.x) & (Size - 1) : own_turn;
    const Row own = lists.rows[slot];
    Array<Real, K> result{};
    const auto row_of = [&](int turn) {
      return Row{__shfl_sync(~0U, own.start, turn, Size), __shfl_sync(~0U, own.count, turn, Size)};
    };
    Row next = row_of(0);
    fetch_early(lists, next, member);
#pragma unroll 1
    for (int turn = 0; turn < turns; ++turn) {
      const Row row = next;
      next = row_of(turn + 1);
      if (turn + 1 < turns) fetch_early(lists, next, member);
      Array<Real, K> sums = share<K>(lists, row, member, slot, visitor_of(slot - own_turn + turn));
      unroll<K>([&]<int C>() {
#pragma unroll
        for (int apart = 1; apart < Size; apart *= 2) sums[C] += __shfl_xor_sync(~0U, sums[C], apart);
        result[C] = own_turn == turn ? sums[C] : result[C];
      });
    }
    return result;
  }

 protected:
  // One member's part of a list. `spare` is any slot.
  template <int K, class Visitor>
  static Array<Real, K> share(const NeighbourRows& lists, Row row, int member, int spare, Visitor visit) {
    Array<Real, K> sums{};
    const int* entry = lists.begin(row) + member;
#pragma unroll 1
    for (int left = row.count - member; left > 0; left -= Size * Depth, entry += Size * Depth) {
      // Only very long lists get teams of this size, and they come from memory.
      if (Size == 16 && left > 2 * Size * Depth) fetch_early(entry + Size * Depth + member * (Depth - 1));
      Array<int, Depth> others;
      unroll<Depth>([&]<int U>() { others[U] = U * Size < left ? __ldcs(entry + U * Size) : spare; });
      unroll<Depth>([&]<int U>() { visit(&others[U], U * Size < left, sums); });
    }
    return sums;
  }

 private:
  static void fetch_early(const NeighbourRows& lists, Row row, int member) {
    if (member * 16 < row.count) fetch_early(lists.begin(row) + member * 16);
  }
};

// For blocks that are not whole warps. One thread does a team's sums in the team's order, and so gets the same bits.
template <class Real, int Size>
struct LoneThread : WarpTeam<Real, Size, 1> {
  template <int K, class VisitorOf>
  static Array<Real, K> sum_rows(const NeighbourRows& lists, int slot, int /*turns*/, VisitorOf visitor_of) {
    Array<Array<Real, K>, Size> shares;
#pragma unroll 1
    for (int member = 0; member < Size; ++member) {
      shares[member] = LoneThread::template share<K>(lists, lists.rows[slot], member, slot, visitor_of(slot));
    }
    for (int apart = 1; apart < Size; apart *= 2) {
      for (int member = 0; member < Size; member += 2 * apart) {
        unroll<K>([&]<int C>() { shares[member][C] += shares[member + apart][C]; });
      }
    }
    return shares[0];
  }
};

#else

template <class Real>
struct VectorTeam {
  using L = Lanes<Real, vector_bytes / sizeof(Real)>;
  using T = typename L::T;

  template <class Block, class Body>
  static void for_each_group(const Block& block, int padded, int /*turns*/, Body body) {
    block.for_each_run(padded / slot_group, [&](Int64 first, Int64 end) {
      for (Int64 slot = first * slot_group; slot < end * slot_group; slot += L::width) body(static_cast<int>(slot));
    });
  }

  // The CPU sees for itself what is read in order.
  static void fetch_early(const void* /*address*/) {}

  template <int K, class VisitorOf>
  static Array<T, K> sum_rows(const NeighbourRows& lists, int first, int /*turns*/, VisitorOf visitor_of) {
    Array<Array<T, L::width>, K> partial;
    for (int i = 0; i < L::width; ++i) {
      const Row row = lists.rows[first + i];
      const int* entry = lists.begin(row);
      const auto visit = visitor_of(first + i);
      Array<T, K> sums{};
      // What lies past the end of a list is some other slot, and is safe to read.
      for (int left = row.count; left > 0; left -= L::width, entry += L::width) {
        prefetch(entry + 8 * lists.capacity);
        visit(entry, L::counting_from(0) < left, sums);
      }
      unroll<K>([&]<int C>() { partial[C][i] = sums[C]; });
    }
    Array<T, K> result;
    unroll<K>([&]<int C>() { result[C] = sum_each<L::width>(partial[C].items); });
    return result;
  }

 private:
  // Lane i of the result is the sum of vector i.
  template <int Count>
  static T sum_each(const T* vectors) {
    if constexpr (Count == 1) {
      return *vectors;
    } else {
      const T first = sum_each<Count / 2>(vectors);
      const T second = sum_each<Count / 2>(vectors + Count / 2);
      return L::template alternate<0>(first, second) + L::template alternate<1>(first, second);
    }
  }
};

#endif

}  // namespace sim::particles
