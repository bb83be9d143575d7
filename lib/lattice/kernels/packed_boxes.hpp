#pragma once

#include "core/kernels/array.hpp"

namespace sim::lattice {

// A box of a field's cells, as rows of 4-byte words that lie one after another in a parcel.
struct PackedBox {
  Int64 words_before;  // in the boxes before it
  Int64 in_parcel;
  Int64 in_field;
  UInt32 row_length;
  UInt32 rows;
  UInt32 planes;
};

// `take` packs and leaves zeros. `add` unpacks by adding 8-byte integers, and its boxes may overlap.
enum class Packing { pack, unpack, take, add };

struct PackingArguments {
  const PackedBox* boxes;
  int count;
  Packing packing;
  Int64 words;
  UInt32* parcel;
  UInt32* field;
  Array<Int64, 3> strides;  // between rows, planes and components
};

// Calls body(in the parcel, in the field, words) for each of this block's runs of words.
template <class Block, class Body>
inline void for_each_packed_run(const Block& block, const PackingArguments& arguments, Body body) {
  block.for_each_run(arguments.words, [&](Int64 first, Int64 end) {
    int number = 0;
    for (int beyond = arguments.count; number + 1 < beyond;) {
      const int middle = (number + beyond) / 2;
      (arguments.boxes[middle].words_before <= first ? number : beyond) = middle;
    }
    while (first < end) {
      if (number + 1 < arguments.count && arguments.boxes[number + 1].words_before == first) ++number;
      const PackedBox& box = arguments.boxes[number];
      const auto place = static_cast<UInt32>(first - box.words_before);
      const UInt32 column = place % box.row_length;
      const UInt32 row = place / box.row_length;
      const UInt32 plane = row / box.rows;
      const Int64 offset = column + row % box.rows * arguments.strides[0] + plane % box.planes * arguments.strides[1] +
                           plane / box.planes * arguments.strides[2];
      const Int64 words = Block::interleaves ? 1 : smaller<Int64>(end - first, box.row_length - column);
      body(arguments.parcel + (box.in_parcel + place), arguments.field + (box.in_field + offset), words);
      first += words;
    }
  });
}

struct CopyBoxes {
  using Arguments = PackingArguments;
  using Numbers = double;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& /*numbers*/) {
    for_each_packed_run(block, arguments, [&](UInt32* packed, UInt32* held, Int64 words) {
      if (arguments.packing == Packing::add) return add(block, held, packed, words);
      if (arguments.packing == Packing::unpack) return copy(held, packed, words);
      copy(packed, held, words);
      for (Int64 i = 0; arguments.packing == Packing::take && i < words; ++i) held[i] = 0;
    });
  }

 private:
  static void copy(UInt32* to, const UInt32* from, [[maybe_unused]] Int64 words) {
#ifdef __CUDACC_RTC__
    *to = *from;
#else
    __builtin_memcpy(to, from, words * sizeof(UInt32));
#endif
  }

  // An integer goes with the run that holds its first word.
  template <class Block>
  static void add(const Block& block, UInt32* to, const UInt32* from, Int64 words) {
    for (Int64 i = reinterpret_cast<UInt64>(from) % sizeof(UInt64) == 0 ? 0 : 1; i < words; i += 2) {
      const UInt64 amount = from[i] | UInt64{from[i + 1]} << 32;
      if (amount != 0) block.atomic_add(reinterpret_cast<UInt64*>(to + i), amount);
    }
  }
};

}  // namespace sim::lattice
