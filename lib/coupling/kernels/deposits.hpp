#pragma once

#include "coupling/kernels/arguments.hpp"
#include "coupling/kernels/footprint.hpp"

// What particles leave in cells, as whole numbers, whose sums do not depend on their order. For each kind, `spread`
// shares a parcel among the cells of its footprint, and `hand_over` gives some cells their sums.
namespace sim::coupling {

template <int Count>
struct Parcel {
  Array<double, Count> amounts;
  UInt32 dither;
};

template <class Model, class Rules>
struct Impulses : Exchanging<Model, Rules> {
  using Base = Exchanging<Model, Rules>;
  static constexpr int D = Base::D;
  using typename Base::Arguments;
  using typename Base::Real;
  using Reach = Footprint<Model, Rules, Rules::points, Real>;
  using Signed = typename particles::WordsOf<Real>::Signed;
  static constexpr int count = D;
  static constexpr int room = 3;
  // A cell can take half of a unit of momentum in a step, which no sound flow comes near.
  static constexpr Real counts_per_unit = sizeof(Real) == 4 ? 0x1p32 : 0x1p62;

  static const DepotView& depot(const Arguments& arguments) { return arguments.impulses; }

  // What one cell's share loses to rounding goes to the next. The first starts from a dither that differs from step to
  // step, so even an impulse of less than one count arrives on average.
  template <class Leave>
  static void spread(const Arguments& arguments, const Reach& reach, const Parcel<count>& parcel, Leave leave) {
    const double scale = counts_per_unit / (arguments.cell_mass * arguments.speed_unit);
    Array<Real, D> counts;
    Array<Real, D> rest;
    unroll<D>([&]<int A>() {
      counts[A] = static_cast<Real>(parcel.amounts[A] * scale);
      // Too large an impulse must wreck the flow, and not wrap round to a small one.
      constexpr Real most = counts_per_unit * Real{0.499};
      if (!(::fabs(counts[A]) * reach.heaviest() <= most)) [[unlikely]]
        counts[A] = (counts[A] < 0 ? -most : most) / reach.heaviest();
      rest[A] = static_cast<Real>(parcel.dither >> 8) * Real{0x1p-24};
    });
    reach.for_each([&](const auto& contact, Real weight) {
      if (!contact.is_fluid()) return;
      Array<Signed, D> own;
      unroll<D>([&]<int A>() {
        const Real share = multiply_add(weight * contact.share(A), counts[A], rest[A]);
        const Real whole = ::floor(share);
        rest[A] = share - whole;
        own[A] = static_cast<Signed>(whole);
      });
      leave(contact, own);
    });
  }

  // Moves the cells' equilibrium and keeps their viscous stress, which is Kupershtokh's exact difference method.
  template <class Place, class Sum, class Mask>
  static void hand_over(const Arguments& arguments, const typename Base::Numbers& /*numbers*/, const Place& place,
                        const Array<Sum, count>& sums, Mask is_touched) {
    using Stored = lattice::StoredState<Model, Place>;
    using T = typename Stored::T;
    using S = typename Model::Stencil;
    using Moments = lattice::Moments<D, T>;
    const Stored stored{arguments.fluid.state, place};
    typename Stored::Cells::State state = stored.all();
    const auto add = [&](int k, T change) { stored.set(k, select(is_touched, state[k] + change, state[k])); };
    Array<T, D> impulse;
    unroll<D>([&]<int A>() { impulse[A] = convert<T>(sums[A]) * (1 / counts_per_unit); });

    Moments before = Stored::Cells::moments(state);
    const T volume = Model::incompressible ? splat<T>(1) : reciprocal(1 + before.values[Moments::excess_density]);
    lattice::Tensor<D, T> flux;
    T trace{};
    unroll<D * D>([&]<int K>() {
      const auto middle = [&](int axis) { return before.values[Moments::momentum(axis)] + impulse[axis] / 2; };
      flux[K / D][K % D] = (middle(K / D) * impulse[K % D] + middle(K % D) * impulse[K / D]) * volume;
      if constexpr (K / D == K % D) trace += flux[K / D][K % D];
    });
    if constexpr (Model::stores_moments) {
      unroll<D>([&]<int A>() {
        add(Moments::momentum(A), impulse[A]);
        if constexpr (A < D - 1) add(Moments::normal(A), flux[A][A] - flux[D - 1][D - 1]);
        unroll<A>([&]<int B>() { add(Moments::shear(A, B), flux[A][B]); });
      });
    } else {
      unroll<S::size>([&]<int I>() {
        constexpr auto weight = static_cast<Real>(S::weight(I));
        add(I, weight * (3 * lattice::along_direction<S, I>(impulse) - Real{1.5} * trace) +
                   lattice::share_of_stress<S, I>(flux));
      });
    }
  }
};

// Weights are linear, and are shared among the fluid cells alone, so that nothing is lost to a wall.
template <class Model, class Rules>
struct Secretions : Exchanging<Model, Rules> {
  using Base = Exchanging<Model, Rules>;
  using typename Base::Arguments;
  using Reach = Footprint<Model, Rules, 2, double>;
  using Signed = Int64;
  static constexpr int count = Model::scalars;
  static constexpr int room = count;

  static const DepotView& depot(const Arguments& arguments) { return arguments.secretions; }

  template <class Leave>
  static void spread(const Arguments& arguments, const Reach& reach, const Parcel<count>& parcel, Leave leave) {
    Array<double, count> counts;
    unroll<count>(
        [&]<int K>() { counts[K] = parcel.amounts[K] == 0 ? 0 : parcel.amounts[K] / count_size(arguments, K); });
    reach.for_each_wetted([&](const auto& contact, double weight) {
      Array<Signed, count> own;
      unroll<count>([&]<int K>() { own[K] = static_cast<Signed>(::rint(weight * counts[K])); });
      leave(contact, own);
    });
  }

  template <class Place, class Sum, class Mask>
  static void hand_over(const Arguments& arguments, const typename Base::Numbers& numbers, const Place& place,
                        const Array<Sum, count>& sums, Mask is_touched) {
    using Stored = lattice::StoredState<Model, Place>;
    using T = typename Stored::T;
    constexpr int each = lattice::Channels<Model>::of_scalar;
    const Stored stored{arguments.fluid.state, place};
    typename Stored::Cells::State state = stored.all();
    const auto velocity = fluid_velocity<Model>(arguments.fluid, place, numbers.fluid.items);
    unroll<count>([&]<int K>() {
      const T amount = convert<T>(convert<DoubleOf<T>>(sums[K]) * count_size(arguments, K));
      const auto added = lattice::Scalar<Base::D, T>::from(amount, velocity, {});
      unroll<each>([&]<int I>() {
        constexpr int component = Stored::Cells::flow_components + K * each + I;
        stored.set(component, select(is_touched, state[component] + added.g[I], state[component]));
      });
    });
  }

 private:
  // Leaves room for eight million particles in one cell.
  static double count_size(const Arguments& arguments, int scalar) {
    return particles::with_bits_of<double>(arguments.peaks[scalar]) * 0x1p-40;
  }
};

}  // namespace sim::coupling
