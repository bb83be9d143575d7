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
      typename Cells::State state;
      copy_from_field(state, FieldAccessor<const Real>(sweep.source, here));
      const int cell = FieldAccessor<const int>(sweep.words, here).get();
      if (Cells::has_diverged(state, cell))
        sweep.tally->report_fault(block, sweep.step, cell_number(here, sweep.extent.size));
      statistics.add(state, cell, centre_of<Real>(here), numbers[0].items, true);
    });
    statistics.report(block, *sweep.tally);
  }
};

// The plainest step: a cell repeats the collision of each neighbour. It is slow, but it runs in a block of any size,
// and the sweeps must equal it bit for bit.
template <class Model>
struct PlainStep {
  using Real = typename Model::Real;
  using Cells = Dynamics<Model, Real>;
  using S = typename Model::Stencil;
  using Arguments = CellArguments;
  using Numbers = SweepNumbers<Model, 1>;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    const SweepArguments& sweep = arguments.sweep;
    for_each_element(block, arguments.cells, [&](const Cell& here, int /*component*/) {
      Populations<S, Real> f{};
      Populations<S, Real> sent{};
      const StridedPopulations<Real, 1> out{sent.items};
      typename Cells::State state;
      int cell = 0;
      // Direction 0 comes last, which leaves this cell's own state and populations behind.
#pragma unroll 1
      for (int i = S::size - 1; i >= 0; --i) {
        const Cell from{here[0] - S::c(i, 0), here[1] - S::c(i, 1), here[2] - S::c(i, 2)};
        copy_from_field(state, FieldAccessor<const Real>(sweep.source, sweep.extent.wrapped(from)));
        cell = FieldAccessor<const int>(sweep.words, from).get();
        Cells::depart(state, cell, centre_of<Real>(sweep.extent.original(from)), numbers[0].items, out);
        f[i] = sent[i];
      }
      if (Cells::has_diverged(state, cell))
        sweep.tally->report_fault(block, sweep.step, cell_number(here, sweep.extent.size));
      copy_to_field(Cells::arrive(f, cell, out), FieldAccessor<Real>(sweep.destination, here));
    });
  }
};

// `Start::flow` gives the velocity and the excess density. The viscous stress is set to match the velocity's gradient,
// since starting without it would cost an order of accuracy.
template <class Model, class Start>
struct Initialise {
  using Cells = Dynamics<Model, double>;
  static constexpr int D = Cells::D;
  using Arguments = CellArguments;
  using Numbers = Array<double, Start::number_count>;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    const SweepArguments& sweep = arguments.sweep;
    for_each_element(block, arguments.cells, [&](const Cell& here, int /*component*/) {
      const int cell = FieldAccessor<const int>(sweep.words, here).get();
      if (Cells::is_solid(cell)) return;
      const NumberedSite site = numbered_centre_of(here, sweep.extent.size);
      const Array<double, 4> wanted = Start::template flow<double>(site, numbers.items);
      const typename Cells::Fluid fluid = Cells::fluid(cell, site, numbers.items);

      typename Cells::CellFlow flow{.excess_density = wanted[3]};
      const double density = 1 + flow.excess_density;
      unroll<D>([&]<int A>() {
        flow.velocity[A] = wanted[A];
        flow.momentum[A] = density * wanted[A];
        flow.half_force[A] = density * fluid.acceleration[A] / 2;
      });
      const auto f =
          expand<typename Model::Stencil, -1>(flow, strain_rate(site, numbers), -2 * density / (3 * fluid.even_rate));
      copy_to_field(Cells::state_of(f), FieldAccessor<typename Model::Real>(sweep.source, here));
    });
  }

  // Its traceless part, by differences across the cell. The id stays the same, so that random noise cancels.
  static Tensor<D, double> strain_rate(const NumberedSite& centre, const Numbers& numbers) {
    Tensor<D, double> strain{};
#pragma unroll 1
    for (int face = 0; face < 2 * D; ++face) {
      const int b = face / 2;
      const double side = face % 2 == 0 ? -0.5 : 0.5;
      NumberedSite site = centre;
      site.position[b] += side;
      const Array<double, 4> velocity = Start::template flow<double>(site, numbers.items);
      for (int a = 0; a < D; ++a) {
        strain[a][b] += side * velocity[a];
        strain[b][a] += side * velocity[a];
        strain[a][a] -= 2 * side * velocity[b] / D;
      }
    }
    // A formula may be undefined on the box's very faces.
    for (int k = 0; k < D * D; ++k) {
      if (!(::fabs(strain[k / D][k % D]) < 1)) return {};
    }
    return strain;
  }
};

}  // namespace sim::lattice
