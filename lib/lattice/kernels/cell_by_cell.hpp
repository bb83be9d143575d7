#pragma once

#include "lattice/kernels/sweep.hpp"

// Kernels that need no tile: each cell is worked on by itself.
namespace sim::lattice {

struct CellArguments {
  SweepArguments sweep;
  FieldRange cells;
};

// Statistics of the state as it stands, where no step has just gathered them.
template <class Model>
struct Measure {
  using Real = typename Model::Real;
  using Cells = Dynamics<Model, Real>;
  using Arguments = CellArguments;
  using Numbers = SweepNumbers<Model, 0>;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    const SweepArguments& sweep = arguments.sweep;
    Statistics<Model, Real> statistics;
    for_each_element(block, arguments.cells, [&](const Cell& here, int /*component*/) {
      const int cell = FieldAccessor<const int>(sweep.words, here).get();
      if (Cells::is_solid(cell)) return;
      typename Cells::State state;
      copy_from_field(state, FieldAccessor<const Real>(sweep.source, here));
      if (Cells::has_diverged(state, cell))
        sweep.tally->report_fault(block, sweep.step, cell_number(here, sweep.extent.size));
      statistics.add(state, cell, centre_of<Real>(here), numbers[0].items, true);
    });
    statistics.report(block, *sweep.tally);
  }
};

// Marks the tiles that hold any fluid.
template <class Model>
struct FindLiveTiles {
  using Arguments = CellArguments;
  using Numbers = double;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& /*numbers*/) {
    const SweepArguments& sweep = arguments.sweep;
    for_each_element(block, arguments.cells, [&](const Cell& here, int /*component*/) {
      if (is_solid<Model>(FieldAccessor<const int>(sweep.words, here).get())) return;
      Cell tile = Model::Stencil::dimensions == 3 ? here : Cell{here[0], 0, here[1]};
      unroll<3>([&]<int A>() { tile[A] = (tile[A] - sweep.tiling.first[A]) / sweep.tiling.tile[A]; });
      UInt8& mark = sweep.has_fluid[cell_number(tile, sweep.tiling.counts())];
      if (mark == 0) mark = 1;
    });
  }
};

// Has the system back the spare state with memory. It is given the first cell of each row, and all components.
template <class Real>
struct TouchSpare {
  using Arguments = CellArguments;
  using Numbers = double;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& /*numbers*/) {
    constexpr int page_bytes = 4096;
    const FieldView& spare = arguments.sweep.destination;
    for_each_element(block, arguments.cells, [&](const Cell& here, int component) {
      for (int x = 0; x < spare.size[0]; x += page_bytes / static_cast<int>(sizeof(Real)))
        FieldAccessor<Real>(spare, here).neighbour({x, 0, 0}, component) = 0;
    });
  }
};

// Adds one number to the density of every cell.
template <class Model>
struct AddDensity {
  using Real = typename Model::Real;
  using Arguments = CellArguments;
  using Numbers = double;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& amount) {
    for_each_element(block, arguments.cells, [&](const Cell& here, int /*component*/) {
      if (is_solid<Model>(FieldAccessor<const int>(arguments.sweep.words, here).get())) return;
      const FieldAccessor<Real> state(arguments.sweep.source, here);
      for (int i = 0; i < (Model::stores_moments ? 1 : Model::Stencil::size); ++i)
        state.get(i) += static_cast<Real>(Model::stores_moments ? amount : amount * Model::Stencil::weight(i));
    });
  }
};

// The plainest step: a cell repeats the collision of each neighbour. It is slow, but it runs in a block of any size,
// and the sweeps must equal it bit for bit.
template <class Model>
struct PlainStep {
  using Real = typename Model::Real;
  using Cells = Dynamics<Model, Real>;
  using Arguments = CellArguments;
  using Numbers = SweepNumbers<Model, 1>;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    const SweepArguments& sweep = arguments.sweep;
    for_each_element(block, arguments.cells, [&](const Cell& here, int /*component*/) {
      Exchange<Model, Real> exchange(sweep.source, sweep.words, sweep.extent, sweep.links, here, numbers[0].items);
      if (Cells::has_diverged(exchange.state, exchange.cell))
        sweep.tally->report_fault(block, sweep.step, cell_number(here, sweep.extent.size));
      exchange.reflect(sweep.links);
      copy_to_field(Cells::state_of(exchange.f), FieldAccessor<Real>(sweep.destination, here));
    });
  }
};

}  // namespace sim::lattice
