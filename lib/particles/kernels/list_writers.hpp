#pragma once

#include "particles/kernels/search.hpp"
#include "particles/kernels/warp_walk.hpp"

// Each turns words of bits into a list of slots. `add` takes the first slot and a bit for each of `word_size` from it
// on. `finish` returns how many there were, and the list is only whole if they had room.
namespace sim::particles {

// How many words of bits a GPU thread keeps in shared memory.
constexpr int held_words = 20;

#ifdef __CUDACC_RTC__

// Holds words of bits back, so that the threads of a warp turn them into slots together, and store four at a time.
class ListWriter {
 public:
  using Walk = LoneWalk;
  static constexpr int threads = 1;
  static constexpr int word_size = 32;

  template <class Block>
  ListWriter(const Block& block, int* list, int room)
      : held_(static_cast<uint2*>(block.scratch) + block.thread),
        stride_(block.threads),
        list_(reinterpret_cast<Record<int>*>(list)),
        room_(room) {}

  void add(int first, UInt32 bits) {
    if (bits == 0) return;
    held_[words_ * stride_] = {static_cast<UInt32>(first), bits};
    found_ += __popc(bits);
    if (++words_ == held_words) drain();
  }

  int finish() {
    drain();
    return found_;
  }

 private:
  void drain() {
    next_ = held_;
#pragma unroll 1
    while (written_ < found_) {
      unroll<4>([&]<int K>() {
        if (written_ % 4 != K || written_ == found_) return;
        four_.words[K] = take();
        ++written_;
      });
      if (written_ <= room_) list_[(written_ - 1) / 4] = four_;
    }
    words_ = 0;
  }

  int take() {
    if (word_.y == 0) {
      word_ = *next_;
      next_ += stride_;
    }
    const int slot = static_cast<int>(word_.x) + __ffs(word_.y) - 1;
    word_.y &= word_.y - 1;
    return slot;
  }

  uint2* held_;
  int stride_;
  Record<int>* list_;
  UInt32 room_;
  int words_ = 0;
  UInt32 found_ = 0;
  UInt32 written_ = 0;
  const uint2* next_ = nullptr;
  uint2 word_{};
  Record<int> four_{};
};

// For a warp whose threads all make the same list. Each tests one candidate at a time, and stores its own.
class WarpListWriter {
 public:
  using Walk = WarpWalk;
  static constexpr int threads = 32;

  template <class Block>
  WarpListWriter(const Block& block, int* list, int room) : list_(list), room_(room), lane_(block.thread % threads) {
    // Otherwise the compiler works the address out again for each store.
    asm("" : "+l"(list_));
    __builtin_assume(__isGlobal(list_));
  }

  // `is_near` is also given up to 31 candidates past the end.
  template <class Candidate, class IsNear>
  void add_run(const Candidate* all, int from, int to, IsNear is_near) {
    const Candidate* candidate = all + from + lane_;
#pragma unroll 1
    for (int slot = from + lane_; slot < to + lane_; slot += threads, candidate += threads) {
      const bool is_listed = is_near(slot, candidate) & (slot < to);
      const UInt32 bits = __ballot_sync(~0U, is_listed);
      const UInt32 place = found_ + __popc(bits & ((1U << lane_) - 1));
      if (is_listed && place < room_) list_[place] = slot;
      found_ += __popc(bits);
    }
  }

  [[nodiscard]] int finish() const { return found_; }

 private:
  int* list_;
  UInt32 room_;
  int lane_;
  int found_ = 0;
};

#else

// Stores whole vectors, with no branch on what was found, so slots first go where there is room to spare.
class ListWriter {
 public:
  using Walk = LoneWalk;
  static constexpr int threads = 1;
  static constexpr int word_size = 16;

  template <class Block>
  ListWriter(const Block& /*block*/, int* list, int room) : list_(list), room_(room) {}

  void add(int first, UInt32 bits) {
    write_slots<word_size>(held_.items + count_, first, bits);
    count_ += __builtin_popcount(bits);
    if (count_ < batch) return;
    drain(batch);
    store_vector(held_.items, load_vector<Vector<int, word_size>>(held_.items + batch));
  }

  int finish() {
    // What follows the end of a list must be slots too.
    store_vector(held_.items + count_, Vector<int, word_size>{});
    drain(count_);
    return written_;
  }

 private:
  static constexpr int batch = 128;
  static constexpr int unit = NeighbourRows::unit;

  void drain(int count) {
    for (int i = 0; i < smaller(count, room_ - written_); i += unit)
      store_vector(list_ + written_ + i, load_vector<Vector<int, unit>>(held_.items + i));
    written_ += count;
    count_ -= count;
  }

  int* list_;
  int room_;
  int written_ = 0;
  int count_ = 0;
  Array<int, batch + word_size> held_;
};

#endif

}  // namespace sim::particles
