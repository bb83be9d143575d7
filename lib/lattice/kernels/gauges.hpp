#pragma once

#include "lattice/kernels/cell_by_cell.hpp"

// Small measurements that the engine makes for itself. They add integers, so no launch shape changes them.
namespace sim::lattice {

struct GaugeReading {
  UInt64 total;
  UInt64 cells;  // the fluid ones that were looked at

  constexpr GaugeReading& operator+=(const GaugeReading& more) {
    total += more.total;
    cells += more.cells;
    return *this;
  }
};

struct GaugeArguments : CellArguments {
  GaugeReading* reading;
  int axis;
  Int64 samples;
  double threshold;
};

constexpr double momentum_unit = 0x1p-36;

template <class Model>
struct Gauge {
  using Real = typename Model::Real;
  using Cells = Dynamics<Model, Real>;
  static constexpr int D = Cells::D;
  using Arguments = GaugeArguments;
  using Numbers = double;

  static bool is_fluid(const SweepArguments& sweep, const Cell& cell) {
    return !Cells::is_solid(FieldAccessor<const int>(sweep.words, cell).get());
  }

  static Array<Real, D> momentum(const SweepArguments& sweep, const Cell& cell) {
    typename Cells::State state;
    copy_from_field(state, FieldAccessor<const Real>(sweep.source, cell));
    return part_of<1, D>(Cells::moments(state).values);
  }

  template <class Block>
  static void report(const Block& block, const GaugeReading& own, GaugeReading& all) {
    if (own.total != 0) block.atomic_add(&all.total, own.total);
    if (own.cells != 0) block.atomic_add(&all.cells, own.cells);
  }
};

// The momentum of some cells along an axis, in momentum_unit.
template <class Model>
struct SumMomentum : Gauge<Model> {
  using Base = Gauge<Model>;

  template <class Block>
  static void run(const Block& block, const GaugeArguments& arguments, const double& /*numbers*/) {
    GaugeReading own{};
    for_each_element(block, arguments.cells, [&](const Cell& here, int /*component*/) {
      if (!Base::is_fluid(arguments.sweep, here)) return;
      own.total += static_cast<Int64>(Base::momentum(arguments.sweep, here)[arguments.axis] / momentum_unit);
      ++own.cells;
    });
    Base::report(block, own, *arguments.reading);
  }
};

// Leaves in the total the number of the cell with the greatest momentum, below the leading bits of that momentum.
template <class Model>
struct FindFastest : Gauge<Model> {
  using Base = Gauge<Model>;

  template <class Block>
  static void run(const Block& block, const GaugeArguments& arguments, const double& /*numbers*/) {
    for_each_element(block, arguments.cells, [&](const Cell& here, int /*component*/) {
      if (!Base::is_fluid(arguments.sweep, here)) return;
      double squares = 0;
      for (const double component : Base::momentum(arguments.sweep, here).items) squares += component * component;
      const UInt64 leading = __builtin_bit_cast(UInt64, squares) >> Tally::cell_bits << Tally::cell_bits;
      block.atomic_max(&arguments.reading->total, leading | cell_number(here, arguments.sweep.extent.size));
    });
  }
};

// Counts, among cells spread evenly over the box, those where a zigzag begins: a run of cells along an axis in which a
// component of the momentum rises and falls in turn, each time by more than the threshold.
template <class Model>
struct CountZigzags : Gauge<Model> {
  using Base = Gauge<Model>;
  static constexpr int D = Base::D;
  static constexpr int turns = 4;

  template <class Block>
  static void run(const Block& block, const GaugeArguments& arguments, const double& /*numbers*/) {
    // Multiples of these, modulo 1, fill a cube evenly.
    constexpr Array<double, 3> strides{0.8191725133961645, 0.6710436067037893, 0.5497004779019703};
    GaugeReading own{};
    block.for_each_run(arguments.samples, [&](Int64 first, Int64 end) {
      for (Int64 sample = first; sample < end; ++sample) {
        Cell cell{};
        unroll<3>([&]<int A>() {
          const double share = static_cast<double>(sample) * strides[A];
          cell[A] = static_cast<int>((share - ::floor(share)) * arguments.sweep.extent.size[A]);
        });
        if (!contains(arguments.cells, cell) || !Base::is_fluid(arguments.sweep, cell)) continue;
        ++own.cells;
        bool found = false;
        for (int axis = 0; axis < D && !found; ++axis) found = zigzags(arguments, cell, axis);
        own.total += found ? 1 : 0;
      }
    });
    Base::report(block, own, *arguments.reading);
  }

  static bool zigzags(const GaugeArguments& arguments, Cell cell, int axis) {
    if (arguments.sweep.extent.is_cut[axis] != 0) {
      // Only one layer of the halo is sure to be known, so a run that would reach further starts earlier.
      cell[axis] = smaller(cell[axis], arguments.cells.first[axis] + arguments.cells.extent[axis] - turns - 1);
      if (cell[axis] < arguments.cells.first[axis] - 1 || !Base::is_fluid(arguments.sweep, cell)) return false;
    }
    auto last = Base::momentum(arguments.sweep, cell);
    decltype(last) last_rise{};
    int components = (1 << D) - 1;
    for (int turn = 0; turn <= turns && components != 0; ++turn) {
      ++cell[axis];
      cell = arguments.sweep.extent.stand_in(cell);
      if (!Base::is_fluid(arguments.sweep, cell)) return false;
      const auto next = Base::momentum(arguments.sweep, cell);
      unroll<D>([&]<int A>() {
        const auto rise = next[A] - last[A];
        if (::fabs(rise) <= arguments.threshold || rise * last_rise[A] > 0) components &= ~(1 << A);
        last_rise[A] = rise;
      });
      last = next;
    }
    return components != 0;
  }
};

}  // namespace sim::lattice
