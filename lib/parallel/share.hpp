#pragma once

#include <optional>

#include "device/kernels/field.hpp"
#include "parallel/world.hpp"

namespace sim::parallel {

// Consecutive elements of an array.
struct Slice {
  Int64 first = 0;
  Int64 count = 0;

  [[nodiscard]] Int64 end() const { return first + count; }
};

// One rank's part of an array that is dealt out evenly, in whole grains. It may be empty.
Slice even_slice(Int64 total, Int64 grain = 1, int of = rank());

// Which elements of an array this rank holds, in the order that it holds them. Each is held by just one rank.
class Share {
 public:
  Share(Int64 total, Slice only) : total_(total) { add(only); }
  // A box of the cells of a grid. Both count with x fastest.
  Share(const Cell& whole, const Cell& first, const Cell& extent);
  Share(Int64 total, std::span<const Int64> numbers);
  // Runs of `grain` elements go to each rank in turn.
  static Share dealt(Int64 total, Int64 grain);

  [[nodiscard]] Int64 total() const { return total_; }
  [[nodiscard]] Int64 count() const { return count_; }
  [[nodiscard]] const std::vector<Slice>& runs() const { return runs_; }
  // The number in the whole array of one that is held here.
  [[nodiscard]] Int64 number_of(Int64 held) const;
  // Where each of these is held, or -1 if it is elsewhere.
  [[nodiscard]] std::vector<Int64> find(std::span<const Int64> numbers) const;

  // Collective. What this rank writes of the array: its own elements, if every rank's are a slice.
  [[nodiscard]] std::optional<Slice> as_slice() const;
  // Collective. Takes the values of this rank's elements, and returns those of its even_slice().
  [[nodiscard]] Bytes to_even_slice(std::span<const std::byte> held, std::size_t element_bytes) const;

 private:
  void add(Slice run);

  Int64 total_;
  Int64 count_ = 0;
  std::vector<Slice> runs_;
};

// Collective. For each of `wanted`, how many of all ranks' `keys` are less. None is negative.
std::vector<Int64> places_among(std::span<const Int64> keys, std::span<const Int64> wanted);

}  // namespace sim::parallel
