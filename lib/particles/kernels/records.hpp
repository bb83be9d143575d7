#pragma once

#include "core/kernels/math.hpp"

// A particle's position is one record of four words, and so is its velocity, so a neighbour costs one load.
namespace sim::particles {

template <class Word>
struct alignas(16) Record {
  Word words[4];
};

template <class Scalar, int Width>
struct PackOf {
#ifndef __CUDACC_RTC__
  using Type = Vector<Scalar, Width>;
#endif
};

template <class Scalar>
struct PackOf<Scalar, 1> {
  using Type = Scalar;
};

template <class Scalar, int Width>
using Pack = typename PackOf<Scalar, Width>::Type;

template <class Real>
struct WordsOf {
  using Word = UInt32;
  using Signed = int;
};

template <>
struct WordsOf<double> {
  using Word = UInt64;
  using Signed = Int64;
};

template <class To, class From>
inline To with_bits_of(From value) {
  return __builtin_bit_cast(To, value);
}

// The values of `Width` particles side by side: one on the GPU, a vector's worth on the CPU.
template <class Scalar, int Width>
struct Lanes {
  static constexpr int width = Width;
  using Real = Scalar;
  using Word = typename WordsOf<Real>::Word;
  using T = Pack<Real, Width>;
  using Words = Pack<Word, Width>;
  using Whole = Pack<typename WordsOf<Real>::Signed, Width>;
  using Wide = Pack<double, Width>;
  using Records = Array<Words, 4>;

  // first, first + 1...
  static Whole counting_from(int first) {
    if constexpr (Width == 1) {
      return first;
    } else {
      Whole numbers{};
      unroll<Width>([&]<int I>() { numbers[I] = I; });
      return numbers + first;
    }
  }

  static T real(Words words) { return with_bits_of<T>(words); }
  static Words words(T value) { return with_bits_of<Words>(value); }
  static Whole whole(Words words) { return with_bits_of<Whole>(words); }

  // Ticks wrap around, so this is the shortest way through a periodic box.
  static T ticks_between(Words to, Words from) { return convert<T>(whole(to - from)); }

  template <class Value>
  static auto load(const Value* values) {
    if constexpr (Width == 1) {
      return *values;
    } else {
      Pack<Value, Width> pack;
#ifndef __CUDACC_RTC__
      __builtin_memcpy(&pack, values, sizeof pack);
#endif
      return pack;
    }
  }

  static Records load(const Record<Word>* records) {
    if constexpr (Width == 1) {
      const Record<Word> record = *records;
      return {record.words[0], record.words[1], record.words[2], record.words[3]};
    } else if constexpr (halves == 2) {
      return gather_quarters(records, [](int i) { return i; });
    } else {
      const Word* flat = records->words;
      return unzip(unzip({load(flat), load(flat + Width), load(flat + 2 * Width), load(flat + 3 * Width)}));
    }
  }

  static void store(Record<Word>* records, const Records& values) {
    if constexpr (Width == 1) {
      *records = {values[0], values[1], values[2], values[3]};
    } else {
      // Groups of records start at multiples of the width, so they are aligned.
      using Flat [[gnu::may_alias]] = Words;
      const Records flat = zip(zip(values));
      unroll<4>([&]<int K>() { reinterpret_cast<Flat*>(records)[K] = flat[K]; });
    }
  }

  static T gather(const Real* values, const int* slots) {
    if constexpr (Width == 1) {
      return values[*slots];
    } else {
      T pack;
      unroll<Width>([&]<int I>() { pack[I] = values[slots[I]]; });
      return pack;
    }
  }

  static Records gather(const Record<Word>* records, const int* slots) {
    if constexpr (Width == 1) {
      return load(records + *slots);
    } else {
      return gather_quarters(records, [slots](int i) { return UInt64{static_cast<UInt32>(slots[i])}; });
    }
  }

  // A vector may be read from the start of the table, whatever its size.
  static T pick(const Real* table, [[maybe_unused]] int size, Whole place) {
#if !defined(__CUDACC_RTC__) && !defined(__clang__)
    if constexpr (Width > 1) {
      if (size <= Width) return __builtin_shuffle(load(table), place);
    }
#endif
    Array<int, Width> places;
    for (int i = 0; i < Width; ++i) places[i] = lane(place, i);
    return gather(table, places.items);
  }

  template <int Size>
  static T look_up(const Real* table, T index) {
    return pick(table, Size, convert<Whole>(select(index > 0, select(index < Size, index, splat<T>(Size - 1)), T{})));
  }

  // The lanes of `first` and then of `second` whose place is even, or odd.
  template <int Parity, class Values>
  static Values alternate(Values first, Values second) {
    return shuffled<Parity, 2, 4>(first, second);
  }

 private:
  // How many pieces of 16 bytes a vector holds.
  static constexpr int quarters = sizeof(Words) / 16;
  // AVX2 is slow to move lanes between the halves of a vector, so each half unzips records of its own.
  static constexpr int halves = quarters == 2 ? 2 : 1;

  // Lane i takes lane Start + i%2*Step + i/2*Stride of the two laid end to end, within each run of `Span` lanes.
  template <int Start, int Step, int Stride, int Span = Width, class Values, int... I>
  static Values shuffled(Values first, Values second) {
    if constexpr (sizeof...(I) < Width) {
      constexpr int i = sizeof...(I) % Span;
      constexpr int taken = Start + i % 2 * Step + i / 2 * Stride;
      constexpr int place = sizeof...(I) - i + taken % Span + taken / Span * Width;
      return shuffled<Start, Step, Stride, Span, Values, I..., place>(first, second);
    } else {
#ifndef __CUDACC_RTC__
      return __builtin_shufflevector(first, second, I...);
#endif
    }
  }

  // Done twice, this turns records laid end to end into a vector for each word.
  static Records unzip(const Records& v) {
    Records parted;
    unroll<4>([&]<int K>() {
      parted[K] = words(shuffled<K / 2, 2, 4, Width / halves>(real(v[K % 2 * 2]), real(v[K % 2 * 2 + 1])));
    });
    return parted;
  }

  // Done twice, this lays records end to end.
  static Records zip(const Records& v) {
    constexpr int half = Width / 2;
    return {shuffled<0, Width, 1>(v[0], v[2]), shuffled<half, Width, 1>(v[0], v[2]), shuffled<0, Width, 1>(v[1], v[3]),
            shuffled<half, Width, 1>(v[1], v[3])};
  }

  // Plain loads of 16 bytes are several times faster than the CPU's gather instructions.
  template <class SlotOf>
  static Records gather_quarters(const Record<Word>* records, SlotOf slot_of) {
    Records flat;
    unroll<4>([&]<int K>() { flat[K] = quarters_of<K>(records, slot_of); });
    return unzip(unzip(flat));
  }

  template <int K, int... I, class SlotOf>
  static Words quarters_of(const Record<Word>* records, SlotOf slot_of) {
    if constexpr (sizeof...(I) < quarters) {
      constexpr int next = halves == 2 ? K + 4 * sizeof...(I) : K * quarters + sizeof...(I);
      return quarters_of<K, I..., next>(records, slot_of);
    } else {
#ifndef __CUDACC_RTC__
      using Quarter [[gnu::may_alias]] = unsigned __int128;
      constexpr int each = sizeof(Record<Word>) / 16;
      const auto* pieces = reinterpret_cast<const Quarter*>(records);
      return with_bits_of<Words>(Vector<unsigned __int128, quarters>{pieces[slot_of(I / each) * each + I % each]...});
#endif
    }
  }
};

}  // namespace sim::particles
