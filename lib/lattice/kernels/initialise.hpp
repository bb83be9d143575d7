#pragma once

#include "lattice/kernels/cell_by_cell.hpp"
#include "lattice/kernels/volume.hpp"

namespace sim::lattice {

struct StartArguments : CellArguments {
  const Volume* volumes;
};

// The velocity, the excess density, and then the scalars.
constexpr int first_start_scalar = 4;
template <class Model, class T>
using StartValues = Array<T, first_start_scalar + Model::scalars>;

// Of a cell that has these values, this strain rate, and these slopes of its scalars.
template <class Model, class T, int D = Model::Stencil::dimensions>
inline Populations<Channels<Model>, T> populations_for(
    const StartValues<Model, T>& wanted, const Tensor<Model::Stencil::dimensions, T>& strain,
    const Array<Array<T, Model::Stencil::dimensions>, larger(Model::scalars, 1)>& slopes, IntegerOf<T> cell,
    const Site<T>& site, const double* numbers) {
  using C = Channels<Model>;
  Local<Model, T> local{site, {}, magnitude(strain) + least_shear, part_of<0, D>(wanted)};
  unroll<Model::scalars>([&]<int K>() { local.scalar[K] = wanted[first_start_scalar + K]; });
  const auto fluid = Fluids<Model, T>::given(cell, local, numbers);

  typename Fluids<Model, T>::CellFlow flow{.excess_density = wanted[3],
                                           .inertia = Model::incompressible ? splat<T>(1) : 1 + wanted[3]};
  unroll<D>([&]<int A>() {
    flow.velocity[A] = wanted[A];
    flow.momentum[A] = flow.inertia * wanted[A];
    flow.half_force[A] = flow.inertia * (fluid.acceleration[A] - fluid.drag * wanted[A]) / 2;
  });
  Populations<C, T> f;
  if constexpr (Model::flows) {
    set_part<0>(f, expand<typename Model::Stencil, -1>(flow, strain, -2 * flow.inertia / (3 * fluid.even_rate)));
  } else {
    set_part<0>(f, flow.velocity);
  }
  if constexpr (Model::scalars > 0) {
    const auto rates = Model::template scalar_rates<T>(local, numbers);
    unroll<Model::scalars>([&]<int K>() {
      Array<T, D> flux;
      unroll<D>([&]<int A>() { flux[A] = -slopes[K][A] / (4 * rates[3 * K]); });
      const T stored = local.scalar[K] - Model::template scalar_offsets<T>(site, numbers)[K];
      set_part<C::of_flow + K * C::of_scalar>(f, Scalar<D, T>::from(stored, flow.velocity, flux).g);
    });
    if constexpr (Model::has_carrier) set_part<C::first_of_carrier>(f, Carrier<D, T>{}.leaving(flow.velocity).g);
  }
  return f;
}

// `Start::state` gives the velocity, the excess density and the scalars. The viscous stress and the scalars' fluxes
// are set to match the gradients, since starting without them would cost an order of accuracy.
template <class Model, class Start>
struct Initialise {
  using Cells = Dynamics<Model, double>;
  using C = Channels<Model>;
  static constexpr int D = Cells::D;
  using Arguments = StartArguments;
  using Numbers = Array<double, Start::number_count>;
  using Values = StartValues<Model, double>;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    const SweepArguments& sweep = arguments.sweep;
    for_each_element(block, arguments.cells, [&](const Cell& here, int /*component*/) {
      const int cell = FieldAccessor<const int>(sweep.words, here).get();
      if (Cells::is_solid(cell)) return;
      const NumberedSite centre = numbered_centre_of(here, sweep.extent.size);
      // At the middle of each face, then at the centre. The id stays the same, so that random noise cancels.
      Array<Values, 2 * D + 1> samples;
#pragma unroll 1
      for (int face = 0; face <= 2 * D; ++face) {
        SiteWithValues<Start::volume_count> site{centre, {}};
        if (face < 2 * D) site.position[face / 2] += face % 2 == 0 ? -0.5 : 0.5;
        for (int k = 0; k < Start::volume_count; ++k) site.value[k] = arguments.volumes[k].interpolated(site);
        samples[face] = Start::template state<double>(site, numbers.items);
      }
      copy_to_field(Cells::state_of(populations(samples, cell, centre, numbers.items)),
                    FieldAccessor<typename Model::Real>(sweep.source, here));
    });
  }

  static Populations<C, double> populations(const Array<Values, 2 * D + 1>& samples, int cell, const Site<double>& site,
                                            const double* numbers) {
    Array<Array<double, D>, larger(Model::scalars, 1)> slopes{};
    for (int k = 0; k < Model::scalars * D; ++k)
      slopes[k / D][k % D] = gentle_slope(samples, first_start_scalar + k / D, k % D);
    return populations_for<Model, double>(samples[2 * D], strain_rate(samples), slopes, cell, site, numbers);
  }

  // Its traceless part, by differences across the cell.
  static Tensor<D, double> strain_rate(const Array<Values, 2 * D + 1>& samples) {
    Tensor<D, double> strain{};
    for (int face = 0; face < 2 * D; ++face) {
      const int b = face / 2;
      const double side = face % 2 == 0 ? -0.5 : 0.5;
      for (int a = 0; a < D; ++a) {
        strain[a][b] += side * samples[face][a];
        strain[b][a] += side * samples[face][a];
        strain[a][a] -= 2 * side * samples[face][b] / D;
      }
    }
    // A formula may be undefined on the box's very faces.
    for (int k = 0; k < D * D; ++k) {
      if (!(::fabs(strain[k / D][k % D]) < 1)) return {};
    }
    return strain;
  }

  // Van Leer's mean of the slopes on the two sides, which is 0 at a jump, where a flux would overshoot.
  static double gentle_slope(const Array<Values, 2 * D + 1>& samples, int k, int axis) {
    const double below = samples[2 * D][k] - samples[2 * axis][k];
    const double above = samples[2 * axis + 1][k] - samples[2 * D][k];
    const double slope = 4 * below * above / (below + above);
    return below * above > 0 && ::fabs(slope) < insulating ? slope : 0;
  }
};

}  // namespace sim::lattice
