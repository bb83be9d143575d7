#pragma once

#include "lattice/kernels/dynamics.hpp"

namespace sim::lattice {

// Sums are kept in fixed point, as three limbs that reach down to 2^-80. Integer addition gives the same bits in any
// order, so no launch shape or thread count can change them.
constexpr int limb_count = 3;
constexpr double limb_unit(int limb) { return limb == 0 ? 0x1p-24 : limb == 1 ? 0x1p-52 : 0x1p-80; }

// Where sweeps report. All zeros is empty.
struct Tally {
  // Workers spread over the slots, so that they do not all queue on one address.
  static constexpr int slot_count = 64;
  static constexpr int cell_bits = 44;

  struct Slot {
    Array<UInt64, limb_count> excess_mass;
    Array<UInt64, limb_count> twice_energy;
    UInt64 top_speed_squared;  // the bits of a double, which order as it does
    UInt64 padding;
  };

  UInt64 fault;  // the complement of (step, cell number), so that the greatest is the first
  Array<Slot, slot_count> slots;

  template <class Block>
  void report_fault(const Block& block, int step, Int64 cell) {
    block.atomic_max(&fault, ~(static_cast<UInt64>(step) << cell_bits | cell));
  }
};

// Gathers the statistics of the cells that one worker owns.
template <class Model, class T>
class Statistics {
  using Cells = Dynamics<Model, T>;
  using Wide = DoubleOf<T>;

 public:
  template <class Condition>
  void add(const typename Cells::State& state, IntegerOf<T> cell, const Site<T>& site, const ScalarOf<T>* numbers,
           Condition owned) {
    const auto flow = Cells::condition(state, cell, site, numbers).flow;
    T twice_energy{};
    T speed_squared{};
    unroll<Cells::D>([&]<int A>() {
      twice_energy = multiply_add(flow.velocity[A], flow.momentum[A], twice_energy);
      speed_squared = multiply_add(flow.velocity[A], flow.velocity[A], speed_squared);
    });
    const auto counts = owned && !Cells::is_solid(cell) && !Cells::has_diverged(state, cell);
    add_to_limbs(excess_mass_, select(counts, flow.excess_density, T{}));
    add_to_limbs(twice_energy_, select(counts, twice_energy, T{}));
    top_speed_squared_ = select(counts && speed_squared > top_speed_squared_, speed_squared, top_speed_squared_);
  }

  template <class Block>
  void report(const Block& block, Tally& tally) const {
    Tally::Slot& slot = tally.slots[static_cast<int>(block.worker() % Tally::slot_count)];
    unroll<limb_count>([&]<int Limb>() {
      report_limb<Limb>(block, slot.excess_mass[Limb], excess_mass_[Limb]);
      report_limb<Limb>(block, slot.twice_energy[Limb], twice_energy_[Limb]);
    });
    double top = 0;
    for (int i = 0; i < lane_count<T>; ++i) top = larger<double>(top, lane(top_speed_squared_, i));
    block.atomic_max(&slot.top_speed_squared, __builtin_bit_cast(UInt64, top));
  }

 private:
  // Each limb is a double that holds a whole number of its unit, so adding to it is exact.
  static void add_to_limbs(Array<Wide, limb_count>& limbs, T value) {
    Wide rest = convert<Wide>(value);
    unroll<limb_count>([&]<int Limb>() {
      constexpr double rounder = 0x1.8p52 * limb_unit(Limb);
      const Wide part = (rest + rounder) - rounder;
      limbs[Limb] += part;
      rest -= part;
    });
  }

  template <int Limb, class Block>
  static void report_limb(const Block& block, UInt64& total, const Wide& limb) {
    Int64 units = 0;
    for (int i = 0; i < lane_count<T>; ++i) units += static_cast<Int64>(lane(limb, i) / limb_unit(Limb));
    if (units != 0) block.atomic_add(&total, static_cast<UInt64>(units));
  }

  Array<Wide, limb_count> excess_mass_{};
  Array<Wide, limb_count> twice_energy_{};
  T top_speed_squared_{};
};

}  // namespace sim::lattice
