#pragma once

#include "particles/sorter.hpp"

namespace sim::particles {

// The kernels of one program, each of which gives an item to a thread. They are loaded when first used.
class Chores {
 public:
  Chores(Device& device, Program program) : device_(device), program_(std::move(program)) {}

  [[nodiscard]] const Program& program() const { return program_; }
  void load();

  template <class Arguments>
  void queue(const std::string& name, Int64 items, const Arguments& arguments,
             std::vector<std::byte> numbers = std::vector<std::byte>(sizeof(double))) {
    if (kernels_.empty()) load();
    if (items > 0) kernels_.at(name).queue({shape_for_items(device_, items), bytes_of(arguments), std::move(numbers)});
  }

 private:
  Device& device_;
  Program program_;
  std::map<std::string, Kernel> kernels_;
};

// Work on whole arrays of the device, whose items are multiples of four bytes.
class Bulk {
 public:
  explicit Bulk(const State& state);

  Chores chores;

  // Gives a buffer just this size, and keeps what fits. The rest is zeros.
  void resize(Buffer& buffer, std::size_t bytes);
  // Likewise at least this size, with some to spare.
  void reserve(Buffer& buffer, std::size_t bytes);

  // With no source, it writes zeros.
  void copy(void* to, const void* from, int count, std::size_t item_bytes, const UInt64* places = nullptr);
  // The two may overlap. With `places`, it takes only the `kept` items that were flagged there.
  void move(void* to, const void* from, int count, std::size_t item_bytes, const UInt64* places, int kept);

  // These three are for several ranks. The first copies `words` of each of some rows.
  void carry(const Picked& to, const Picked& from, int count, int words);
  // The rows whose flags are not `unflagged`, in the order of their ids.
  std::vector<Mark> collect(Strided ids, Strided kinds, Strided flags, int unflagged, int count);
  // Gives the ids that are in an ascending list -1, and has the rest close ranks.
  void renumber(Strided ids, int count, const std::vector<int>& gone);

  // Room in a buffer for this many tallies and their total.
  UInt64* tallies(Buffer& buffer, int count);
  // Replaces each tally by the sum of those before it. The total comes after the last.
  void accumulate(UInt64* tallies, int count);
  // Waits for the device.
  Int64 total(const UInt64* sums, int count);

 private:
  Device& device_;
  Buffer scratch_;
  Buffer runs_;  // these are as in `PrefixArguments`
  Buffer groups_;
  Buffer spent_groups_;
  int spent_count_ = 0;
};

}  // namespace sim::particles
