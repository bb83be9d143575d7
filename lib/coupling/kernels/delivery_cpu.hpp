#pragma once

#include "coupling/kernels/deposits.hpp"
#include "device/cpu/kernels/block.hpp"

// On the CPU, where atomics are slow, the cells' rows are cut into slabs. A particle only keeps its parcel `by_slot`,
// and sets its mark for each slab that it touches. One core then adds up a slab's sums in its cache, and hands them
// over.
namespace sim::coupling {

template <int Count>
struct PlacedParcel {
  Place place;
  Parcel<Count> parcel;
};

struct BySlabs {
  // The particles of one word of marks must go to one thread.
  template <class Kind, class Block>
  static void post(const Block& /*block*/, const typename Kind::Arguments& arguments, int slot,
                   const typename Kind::Reach& reach, const Parcel<Kind::count>& parcel) {
    const DepotView& depot = Kind::depot(arguments);
    static_cast<PlacedParcel<Kind::count>*>(depot.by_slot)[slot] = {reach.place(), parcel};
    const auto place = static_cast<UInt32>(slot);
    Int64 last = -1;
    reach.for_each_row([&](Int64 row) {
      if (const Int64 slab = row >> depot.slab_shift; slab != last) {
        depot.marks[slab * depot.marks_for_slab + place / marks_in_word] |= UInt64{1} << place % marks_in_word;
        last = slab;
      }
    });
  }
};

template <class Kind>
class Slab {
  using Arguments = typename Kind::Arguments;
  using Lanes = lattice::CellLanes;
  using Sums = Lanes::Each<Int64>;

 public:
  // Ranks add to each other's sums, so theirs cover all cells. Otherwise each block has one slab's, and leaves it
  // empty.
  template <class Visit>
  static void for_each(const CpuBlock& block, const Arguments& arguments, Visit visit) {
    if (!arguments.gate.is_open()) return;
    for (Int64 number = block.index;; number += block.count) {
      const Slab slab(arguments, number, Kind::is_split ? number : block.index);
      if (slab.rows_ <= 0) return;
      visit(slab);
    }
  }

  // Returns whether any particle touches it.
  [[nodiscard]] bool add_up() const {
    const auto* parcels = static_cast<const PlacedParcel<Kind::count>*>(depot_.by_slot);
    UInt64* marks = depot_.marks + number_ * depot_.marks_for_slab;
    bool is_touched = false;
    for (Int64 word = 0; word < divide_up(arguments_.particles.store.count, marks_in_word); ++word) {
      if (marks[word] == 0) continue;
      for (UInt64 bits = marks[word]; bits != 0; bits &= bits - 1)
        add(parcels[word * marks_in_word + __builtin_ctzll(bits)]);
      marks[word] = 0;
      is_touched = true;
    }
    return is_touched;
  }

  void hand_over(const typename Kind::Numbers& numbers) const {
    const lattice::Extent& extent = arguments_.fluid.extent;
    for (Int64 row = 0; row < rows_; ++row) {
      const Cell start = lattice::numbered_cell((first_row_ + row) * width_, extent.held);
      for (int x = 0; x < width_; x += Lanes::width) {
        const int count = smaller(Lanes::width, width_ - x);
        Int64* const held = sums_ + row * width_ + x;
        Array<Sums, Kind::count> sums;
        Sums bits{};
        unroll<Kind::count>([&]<int K>() { bits |= sums[K] = load_vector<Sums>(held + K * depot_.sums_apart); });
        const auto is_touched = bits != 0 && lane_numbers<Sums>() < count;
        if (!any(is_touched)) continue;
        unroll<Kind::count>([&]<int K>() { store_first(held + K * depot_.sums_apart, Sums{}, count); });
        const Lanes cells = Lanes::run(lattice::shifted({x, start[1], start[2]}, extent.first_held), count);
        Kind::hand_over(arguments_, numbers, cells, sums,
                        convert<IntegerOf<Lanes::Each<typename Kind::Real>>>(is_touched));
      }
    }
  }

 private:
  Slab(const Arguments& arguments, Int64 number, Int64 place)
      : arguments_(arguments),
        depot_(Kind::depot(arguments)),
        number_(number),
        width_(arguments.fluid.extent.held[0]),
        first_row_(number << depot_.slab_shift),
        rows_(smaller(Int64{1} << depot_.slab_shift,
                      Int64{arguments.fluid.extent.held[1]} * arguments.fluid.extent.held[2] - first_row_)),
        sums_(static_cast<Int64*>(depot_.sums) + (place << depot_.slab_shift) * width_) {}

  void add(const PlacedParcel<Kind::count>& placed) const {
    const typename Kind::Reach reach(arguments_.fluid, placed.place);
    Kind::spread(arguments_, reach, placed.parcel, [&](const auto& contact, const auto& counts) {
      const auto cell = static_cast<UInt64>(contact.number() - first_row_ * width_);
      if (cell >= static_cast<UInt64>(rows_ * width_)) return;
      unroll<Kind::count>([&]<int K>() { sums_[K * depot_.sums_apart + cell] += counts[K]; });
    });
  }

  const Arguments& arguments_;
  DepotView depot_;
  Int64 number_;
  int width_;
  Int64 first_row_;
  Int64 rows_;
  Int64* sums_;
};

// Among several ranks, it leaves the sums for `SweepSlabs`.
template <class Kind>
struct Deliver {
  using Arguments = typename Kind::Arguments;
  using Numbers = typename Kind::Numbers;

  static void run(const CpuBlock& block, const Arguments& shared_arguments, const Numbers& shared_numbers) {
    // No store can alias these copies.
    const Arguments arguments = shared_arguments;
    const Numbers numbers = shared_numbers;
    Slab<Kind>::for_each(block, arguments, [&](const Slab<Kind>& slab) {
      if (slab.add_up() && !Kind::is_split) slab.hand_over(numbers);
    });
  }
};

template <class Kind>
struct SweepSlabs {
  using Arguments = typename Kind::Arguments;
  using Numbers = typename Kind::Numbers;

  static void run(const CpuBlock& block, const Arguments& arguments, const Numbers& numbers) {
    Slab<Kind>::for_each(block, arguments, [&](const Slab<Kind>& slab) { slab.hand_over(numbers); });
  }
};

}  // namespace sim::coupling
