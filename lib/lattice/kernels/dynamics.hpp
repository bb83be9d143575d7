#pragma once

#include "lattice/kernels/carrier.hpp"
#include "lattice/kernels/fluids.hpp"
#include "lattice/kernels/open_faces.hpp"

namespace sim::lattice {

// What one cell does in a step, for the masks of one scenario.
//
// A step is depart(), then streaming, which the sweeps own, then arrive(). A solid sends nothing but the push of its
// own motion, and the fluid beside it takes back what it sent there: half-way bounce-back with no look at a neighbour.
template <class Model, class T>
struct Dynamics {
  using S = typename Model::Stencil;
  using C = Channels<Model>;
  using Word = IntegerOf<T>;
  using Number = ScalarOf<T>;
  using Fluid = typename Fluids<Model, T>::Fluid;
  using CellFlow = typename Fluids<Model, T>::CellFlow;
  static constexpr int D = S::dimensions;
  static constexpr int flow_components = Model::flows && Model::stores_moments ? Moments<D, T>::count : C::of_flow;
  static constexpr int components = flow_components + C::like_scalars * C::of_scalar;
  static constexpr bool has_links = Model::has_curved_walls || Model::has_slip_masks || Model::has_outlet_masks;
  static constexpr bool offsets_damping = Model::has_curved_walls && (Model::forced || !Model::stores_moments);
  // As it stands between steps, before the collision.
  using State = Array<T, components>;

  // All that follows from a cell's state.
  struct Condition {
    Local<Model, T> local;
    Moments<D, T> moments;
    Fluid fluid;
    CellFlow flow;
    Interface<D, T> interface;

    // The shear rate times tau.
    [[nodiscard]] T strain() const {
      Tensor<D, T> stress = viscous_stress(moments, flow);
      if constexpr (Model::phase >= 0)
        unroll<D * D>([&]<int K>() { stress[K / D][K % D] -= interface.capillary_stress[K / D][K % D]; });
      return splat<T>(1.5) * magnitude(stress) * (Model::incompressible ? splat<T>(1) : reciprocal(flow.inertia));
    }
  };

  static auto is_solid(Word cell) { return lattice::is_solid<Model>(cell); }

  static State state_of(const Populations<C, T>& f) {
    if constexpr (Model::flows && Model::stores_moments) {
      State state;
      set_part<0>(state, moments_of<S>(part_of<0, S::size>(f)).values);
      unroll<components, flow_components>([&]<int K>() { state[K] = f[K - flow_components + S::size]; });
      return state;
    } else {
      return f;
    }
  }

  static Moments<D, T> moments(const State& state) {
    if constexpr (!Model::flows) {
      Moments<D, T> m{};
      set_part<1>(m.values, part_of<0, D>(state));
      return m;
    } else if constexpr (Model::stores_moments) {
      return {part_of<0, flow_components>(state)};
    } else {
      return moments_of<S>(part_of<0, flow_components>(state));
    }
  }

  template <int K>
  static Scalar<D, T> scalar(const State& state) {
    return {part_of<flow_components + K * C::of_scalar, C::of_scalar>(state)};
  }

  static Carrier<D, T> carrier(const State& state) { return {scalar<Model::scalars>(state)}; }

  // With the flux that diffuses being all that differs from this velocity's.
  template <int K>
  static Scalar<D, T> scalar_at(const State& state, const Array<T, D>& velocity) {
    if constexpr (Model::has_carrier) {
      return carrier(state).unload(scalar<K>(state), velocity);
    } else {
      return scalar<K>(state);
    }
  }

  static Condition condition(const State& state, Word cell, const Site<T>& site, const Number* numbers) {
    // Piece by piece, since GCC keeps in memory what it has cleared as a whole.
    Condition now;
    unroll<3>([&]<int A>() { now.local.position[A] = site.position[A]; });
    unroll<larger(Model::scalars, 1)>([&]<int K>() { now.local.scalar[K] = T{}; });
    unroll<D>([&]<int A>() { now.local.velocity[A] = T{}; });
    now.local.shear_rate = splat<T>(1);
    now.moments = moments(state);
    if constexpr (Model::scalars > 0) {
      const auto offsets = Model::template scalar_offsets<T>(site, numbers);
      unroll<Model::scalars>([&]<int K>() { now.local.scalar[K] = scalar<K>(state).value() + offsets[K]; });
    }
    // The velocity holds half of the step's force, so a force that follows it is taken again from a first guess.
    if constexpr (Model::depends_on_velocity) {
      now.local.velocity = Fluids<Model, T>::flow_of(now.moments, Fluid{}).velocity;
      now.local.velocity =
          Fluids<Model, T>::flow_of(now.moments, Fluids<Model, T>::given(cell, now.local, numbers)).velocity;
    }
    now.fluid = Fluids<Model, T>::given(cell, now.local, numbers);
    now.flow = Fluids<Model, T>::flow_of(now.moments, now.fluid);
    if constexpr (Model::phase >= 0) {
      now.interface = Interface<D, T>::of(scalar_at<Model::phase>(state, now.flow.velocity), now.flow.velocity,
                                          Model::template surface_tension<T>(now.local, numbers)[0]);
    }
    if constexpr (Model::depends_on_shear)
      Fluids<Model, T>::fit_to_shear(now.fluid, now.strain(), cell, now.local, numbers);
    if constexpr (Model::has_eddies) Fluids<Model, T>::add_eddy_viscosity(now.fluid, now.strain(), cell);
    return now;
  }

  // No sound flow comes near this: the density is off by half, or the speed is near that of sound. NaN counts.
  static auto has_diverged(const State& state, Word cell) {
    const Moments<D, T> m = moments(state);
    T size = m.values[0] * m.values[0];
    unroll<D>([&]<int A>() { size = multiply_add(m.values[m.momentum(A)], m.values[m.momentum(A)], size); });
    unroll<Model::scalars>([&]<int K>() {
      const T value = scalar<K>(state).value() * splat<T>(4 / insulating);
      size = multiply_add(value, value, size);
    });
    return !(size < splat<T>(0.25)) && !is_solid(cell);
  }

  // Gives the populations that leave the cell to `out`, which has set(channel, value) and get(channel).
  template <class Out>
  static void depart(const State& state, Word cell, const Site<T>& site, const Number* numbers, const Links* links,
                     const Out& out) {
    // Not const, or GCC would keep it in memory.
    Condition now = condition(state, cell, site, numbers);
    if constexpr (Model::flows) {
      send_flow(state, now, cell, numbers, out);
      if constexpr (offsets_damping) prepare_for_walls(state, now, cell, links, out);
      open_outlets(now, cell, numbers, links, out);
    } else {
      unroll<D>([&]<int A>() { out.set(A, state[A]); });
    }
    if constexpr (Model::scalars > 0) {
      send_scalars(state, now, numbers, out);
      if (any_is_solid(cell)) Solids<Model, T>::send_values(cell, site, numbers, out);
      if constexpr (Model::mirror_faces != 0) {
        Open::template beside<Model::mirror_faces>(cell, site, numbers,
                                                   [&]<int Face>(auto applies, const Site<T>& on_face) {
                                                     Open::template bound_scalars<Face>(applies, on_face, numbers, out);
                                                   });
      }
    }
  }

  // The same as depart(), where no lane is fluid.
  template <class Out>
  static void depart_from_solids(Word cell, const Site<T>& site, const Number* numbers, const Out& out) {
    unroll<C::size>([&]<int I>() { out.set(I, T{}); });
    if constexpr (Model::flows && Solids<Model, T>::any_is_active) Solids<Model, T>::push(cell, site, numbers, out);
    if constexpr (Model::scalars > 0) Solids<Model, T>::send_values(cell, site, numbers, out);
  }

  // `f` is what streamed in, and `sent` is the `out` that this cell's own depart() filled.
  template <class Sent>
  static State arrive(Populations<C, T> f, Word cell, const Links* links, const Sent& sent) {
    reflect(f, cell, links, sent);
    return state_of(f);
  }

  // Completes the populations that come from solids.
  template <class Sent>
  static void reflect(Populations<C, T>& f, Word cell, const Links* links, const Sent& sent) {
    if (!any((cell & word::any_blocked) != 0)) return;
    const bool is_linked = has_links && any((cell & word::linked) != 0);
    const LinkReader<T> own(cell, links);
    const Word blocked = blocked_links(cell, links);
    if constexpr (Model::flows) {
      if (Model::has_curved_walls && is_linked) interpolate_walls<S>(f, own, sent);
      unroll<S::size, 1>([&]<int I>() {
        constexpr int opposite = S::opposite(I);
        constexpr int bit = word::test_for(I);
        f[I] = add_where<bit>(blocked, f[I], sent.get(opposite));
      });
      if (Model::has_slip_masks && is_linked) reflect_from_slip<S>(f, own, sent);
    }
    if constexpr (Model::scalars > 0) bound_scalars<Model>(f, blocked, cell, links, sent);
  }

  // The collision alone, or a solid's push.
  template <class Out>
  static void send_flow(const State& state, const Condition& now, Word cell, const Number* numbers, const Out& out) {
    Populations<S, T> g =
        Fluids<Model, T>::collide(part_of<0, flow_components>(state), now.moments, now.flow, now.fluid, cell);
    if constexpr (Model::phase >= 0) add_stress<S>(g, now.interface.capillary_stress, now.fluid.even_rate);
    if constexpr (Model::is_thermal) {
      add_fluctuations<S, T>(g, now.local, Model::template noise<T>(now.local, numbers), now.flow.inertia,
                             Fluids<Model, T>::rates(now.fluid, cell));
    }
    // Where a mask of lanes comes free with the arithmetic, one store is enough.
    constexpr bool masks_are_free = sizeof(T) == 64;
    const auto send_but_from_solids = [&] {
      unroll<S::size>([&]<int I>() { out.set(I, select(is_solid(cell), T{}, g[I])); });
    };
    if constexpr (masks_are_free) {
      send_but_from_solids();
    } else {
      unroll<S::size>([&]<int I>() { out.set(I, g[I]); });
    }
    if (any_is_solid(cell)) {
      if constexpr (!masks_are_free) send_but_from_solids();
      if constexpr (Solids<Model, T>::any_is_active) Solids<Model, T>::push(cell, now.local, numbers, out);
    }
  }

 private:
  using Open = OpenFaces<Model, T>;

  static bool any_is_solid(Word cell) { return Model::meets_solids && any(is_solid(cell)); }

  static Word blocked_links(Word cell, const Links* links) {
    if (!has_links || !any((cell & word::linked) != 0)) return cell;
    return select((cell & word::linked) != 0, LinkReader<T>(cell, links).read(&Links::blocked), cell);
  }

  // Moments tell only of the force, which is all that a fluid at rest gains.
  template <class Out>
  static void prepare_for_walls(const State& state, const Condition& now, Word cell, const Links* links,
                                const Out& out) {
    if (!any((cell & word::linked) != 0)) return;
    const auto gained = [&]<int I>() {
      constexpr int opposite = S::opposite(I);
      constexpr double factor = 12 * S::weight(I);
      if constexpr (Model::stores_moments) {
        return splat<T>(factor) * along_direction<S, I>(now.flow.half_force);
      } else {
        return (out.get(I) - out.get(opposite)) - (state[I] - state[opposite]);
      }
    };
    offset_damping<S>(LinkReader<T>(cell, links), gained, out);
  }

  template <class Out>
  static void open_outlets(const Condition& now, Word cell, const Number* numbers, const Links* links, const Out& out) {
    if constexpr (Model::outlet_faces != 0) {
      Open::template beside<Model::outlet_faces>(
          cell, now.local, numbers, [&]<int Face>(auto applies, const Site<T>& on_face) {
            Open::template let_out<Face>(applies, blocked_links(cell, links), now.moments, now.flow,
                                         now.fluid.even_rate, on_face, numbers, out);
          });
    }
    if (Model::has_outlet_masks && any((cell & word::linked) != 0)) {
      const Word open = LinkReader<T>(cell, links).read(&Links::open);
      if (any(open != 0))
        open_to_masks<Model>(open, now.flow, viscous_stress(now.moments, now.flow), now.fluid.even_rate, out);
    }
  }

  // Sources are taken at the middle of the step, so that reactions are second-order accurate.
  template <class Out>
  static void send_scalars(const State& state, const Condition& now, const Number* numbers, const Out& out) {
    Local<Model, T> middle = now.local;
    middle.velocity = now.flow.velocity;
    if constexpr (Model::flows) middle.shear_rate = now.strain() * now.fluid.even_rate;
    const auto rates = Model::template scalar_rates<T>(middle, numbers);
    const auto first_guess = Model::template scalar_sources<T>(middle, numbers);
    unroll<Model::scalars>([&]<int K>() { middle.scalar[K] += splat<T>(0.5) * first_guess[K]; });
    const auto sources = Model::template scalar_sources<T>(middle, numbers);
    unroll<Model::scalars>([&]<int K>() {
      Scalar<D, T> own = scalar_at<K>(state, now.flow.velocity);
      T calm = own.calming_rate(now.flow.velocity, rates[3 * K + 2]);
      if constexpr (Model::has_carrier) calm = minimum(calm, carrier(state).calming_rate(now.flow.velocity));
      own.collide(now.flow.velocity, minimum(rates[3 * K], calm), minimum(rates[3 * K + 1], calm), sources[K],
                  K == Model::phase ? now.interface.sharpening : Array<T, D>{});
      if constexpr (Model::has_carrier) carrier(state).load(own);
      unroll<C::of_scalar>([&]<int I>() { out.set(C::of_flow + K * C::of_scalar + I, own.g[I]); });
    });
    if constexpr (Model::has_carrier) {
      const Scalar<D, T> own = carrier(state).leaving(now.flow.velocity);
      unroll<C::of_scalar>([&]<int I>() { out.set(C::first_of_carrier + I, own.g[I]); });
    }
  }
};

// Populations that lie `Stride` numbers apart, as a scalar depart() fills them.
template <class Real, int Stride>
struct StridedPopulations {
  Real* first;

  [[nodiscard]] Real get(int direction, int shift = 0) const { return first[direction * Stride + shift]; }
  void set(int direction, Real value) const { first[direction * Stride] = value; }
};

template <class State, class Real>
inline void copy_from_field(State& state, const FieldAccessor<Real>& cell) {
  unroll<sizeof(State) / sizeof(state[0])>([&]<int K>() { state[K] = cell.get(K); });
}

template <class State, class Real>
inline void copy_to_field(const State& state, const FieldAccessor<Real>& cell) {
  unroll<sizeof(State) / sizeof(state[0])>([&]<int K>() { cell.get(K) = static_cast<Real>(state[K]); });
}

// What streams into one cell and what it sent, found by repeating the collision of each neighbour.
template <class Model, class T>
struct Exchange {
  using Cells = Dynamics<Model, T>;
  using C = Channels<Model>;

  Populations<C, T> f{};
  Populations<C, T> sent{};
  typename Cells::State state;
  int cell = 0;

  Exchange(const FieldView& states, const FieldView& words, const Extent& extent, const Links* links, const Cell& here,
           const T* numbers) {
    const StridedPopulations<T, 1> out{sent.items};
    // Channel 0 comes last, which leaves this cell's own state and populations behind.
#pragma unroll 1
    for (int i = C::size - 1; i >= 0; --i) {
      const Cell from = extent.inside(Model::mirror_faces, upstream<C>(here, i));
      const int mirrors = Model::mirror_faces & extent.faces_crossed(upstream<C>(here, i));
      copy_from_field(state, FieldAccessor<const typename Model::Real>(states, extent.wrapped(from)));
      cell = FieldAccessor<const int>(words, from).get();
      Cells::depart(state, cell, centre_of<T>(extent.original(from)), numbers, links, out);
      f[i] = sent[mirrors == 0 ? i : C::mirrored(i, axes_of_faces(mirrors))];
    }
  }

  void reflect(const Links* links) { Cells::reflect(f, cell, links, StridedPopulations<T, 1>{sent.items}); }
};

}  // namespace sim::lattice
