#pragma once

#include "lattice/kernels/cumulant.hpp"
#include "lattice/kernels/fluctuations.hpp"
#include "lattice/kernels/model.hpp"
#include "lattice/kernels/regularized.hpp"
#include "lattice/kernels/two_rates.hpp"

namespace sim::lattice {

// A viscosity that depends on the shear rate may be infinite at rest. It is held at this relaxation time.
constexpr double longest_tau = 100;
constexpr double least_shear = 1e-15;

// The properties and the collision of each kind of fluid.
template <class Model, class T>
struct Fluids {
  using S = typename Model::Stencil;
  using Word = IntegerOf<T>;
  using Number = ScalarOf<T>;
  static constexpr int D = S::dimensions;
  using CellFlow = Flow<D, T, Model::forced>;

  struct Fluid {
    T even_rate;
    T odd_rate;
    Array<T, D> acceleration;
    T drag;         // a porous solid's deceleration for each unit of velocity
    T eddy_factor;  // 18 times the square of Smagorinsky's constant
  };

  // As the formulas give it.
  static Fluid given(Word cell, const Local<Model, T>& local, const Number* numbers) {
    // A law of the shear rate is slow, and is taken several times, so a core skips those that no lane follows.
    constexpr bool skips = Vectorised<T> && Model::depends_on_shear && Model::fluids > 1;
    const Word kind = cell & word::dynamics_mask;
    Array<T, 7> values;
    if (skips && !any(kind == 0 || kind >= Model::fluids)) {
      unroll<7>([&]<int K>() { values[K] = T{}; });
    } else {
      values = Model::template fluid<T>(Index<0>{}, local, numbers);
    }
    unroll<Model::fluids, 1>([&]<int Kind>() {
      if (skips && !any(kind == Kind)) return;
      const Array<T, 7> own = Model::template fluid<T>(Index<Kind>{}, local, numbers);
      unroll<7>([&]<int K>() { values[K] = select(kind == Kind, own[K], values[K]); });
    });
    return {values[0], values[1], part_of<2, D>(values), values[5], values[6]};
  }

  // Drag is taken at the velocity that it leaves, so it is stable however strong.
  static CellFlow flow_of(const Moments<D, T>& m, Fluid fluid) {
    if constexpr (Model::is_porous) {
      const CellFlow unhindered = CellFlow::template of<Model::incompressible>(m, fluid.acceleration);
      const T drag = fluid.drag * reciprocal(multiply_add(splat<T>(0.5), fluid.drag, splat<T>(1)));
      unroll<D>([&]<int A>() { fluid.acceleration[A] -= drag * unhindered.velocity[A]; });
    }
    return CellFlow::template of<Model::incompressible>(m, fluid.acceleration);
  }

  // Finds the rate at which `strain`, the shear rate times tau, and the viscosity agree. The secant method is exact in
  // one step for a Bingham fluid, and quick for any power law.
  static void fit_to_shear(Fluid& fluid, T strain, Word cell, Local<Model, T> local, const Number* numbers) {
    constexpr int iterations = 7;
    T rate = splat<T>(1);
    T last_rate{};
    T last_miss = splat<T>(-1);
#pragma unroll 1
    for (int i = 0; i < iterations; ++i) {
      local.shear_rate = multiply_add(strain, rate, splat<T>(least_shear));
      fluid = given(cell, local, numbers);
      const T miss = multiply_add(rate, reciprocal(fluid.even_rate), splat<T>(-1));
      const T step = select(miss == last_miss, T{}, miss * (rate - last_rate) * reciprocal(miss - last_miss));
      last_rate = rate;
      last_miss = miss;
      rate = minimum(maximum(rate - step, splat<T>(1 / longest_tau)), splat<T>(2));
      // Further turns would change nothing.
      if (!any(rate != last_rate)) break;
    }
  }

  // Smagorinsky's model, solved for tau as by Hou, Sterling, Chen and Doolen (1996).
  static void add_eddy_viscosity(Fluid& fluid, T strain, Word cell) {
    const T tau = reciprocal(fluid.even_rate);
    const T sum = tau + quick_root(multiply_add(tau, tau, fluid.eddy_factor * splat<T>(2.0 / 3) * strain));
    fluid.even_rate = 2 * reciprocal(sum);
    if constexpr (Model::bgk_fluids != 0)
      fluid.odd_rate = select(is_among<Model::bgk_fluids>(cell), fluid.even_rate, fluid.odd_rate);
    if constexpr (Model::trt_fluids != 0) {
      const T magic_rate = (sum - 1) * reciprocal(multiply_add(splat<T>(0.5), sum - 1, splat<T>(2 * magic_product)));
      fluid.odd_rate = select(is_among<Model::trt_fluids>(cell), magic_rate, fluid.odd_rate);
    }
  }

  // `f` is used only if the model stores populations.
  template <class Stored>
  static Populations<S, T> collide(const Stored& f, const Moments<D, T>& m, const CellFlow& flow, const Fluid& fluid,
                                   Word cell) {
    constexpr int two_rates = Model::bgk_fluids | Model::trt_fluids;
    constexpr int cumulant = Model::cumulant_fluids;
    constexpr int regularized = Model::regularized_fluids;
    Populations<S, T> g;
    if constexpr (two_rates != 0) g = collide_two_rates<S>(f, flow, fluid.even_rate, fluid.odd_rate);
    if constexpr (regularized != 0)
      take<regularized, two_rates>(g, cell, [&] { return collide_regularized<S>(m, flow, fluid.even_rate); });
    if constexpr (cumulant != 0)
      take<cumulant, two_rates | regularized>(g, cell, [&] { return collide_cumulant<S>(m, flow, fluid.even_rate); });
    if constexpr (Model::mrt_fluids != 0) {
      take<Model::mrt_fluids, two_rates | regularized | cumulant>(
          g, cell, [&] { return collide_many_rates<S>(f, m, flow, fluid.even_rate, fluid.odd_rate); });
    }
    return g;
  }

  static RelaxationRates<T> rates(const Fluid& fluid, Word cell) {
    constexpr int two_rates = Model::bgk_fluids | Model::trt_fluids;
    return {fluid.even_rate, select(is_among<two_rates>(cell), fluid.even_rate, splat<T>(1)),
            select(is_among<two_rates | Model::mrt_fluids>(cell), fluid.odd_rate, splat<T>(1))};
  }

 private:
  // Uses a collision in the cells of `Kinds`, or in all if no `Earlier` kind has filled `g`.
  template <int Kinds, int Earlier, class Collision>
  static void take(Populations<S, T>& g, Word cell, Collision collision) {
    if constexpr (Earlier == 0) {
      g = collision();
    } else if (const auto chosen = is_among<Kinds>(cell); any(chosen)) {
      const Populations<S, T> own = collision();
      unroll<S::size>([&]<int I>() { g[I] = select(chosen, own[I], g[I]); });
    }
  }

  template <int Kinds>
  static auto is_among(Word cell) {
    return ((Word{} + Kinds) >> (cell & word::dynamics_mask) & 1) != 0;
  }
};

}  // namespace sim::lattice
