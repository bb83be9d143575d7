#pragma once

#include "lattice/kernels/cell_word.hpp"
#include "lattice/kernels/regularized.hpp"
#include "lattice/kernels/two_rates.hpp"

namespace sim::lattice {

// What one cell does in a step, for the masks of one scenario. `Model` is written by lattice/model.cpp.
//
// A step is depart(), then streaming, which the sweeps own, then arrive(). A solid sends nothing but the push of its
// own motion, and the fluid beside it takes back what it sent there: half-way bounce-back with no look at a neighbour.
template <class Model, class T>
struct Dynamics {
  using S = typename Model::Stencil;
  using Word = IntegerOf<T>;
  using Number = ScalarOf<T>;
  static constexpr int D = S::dimensions;
  static constexpr int components = Model::stores_moments ? Moments<D, T>::count : S::size;
  // As it stands between steps, before the collision.
  using State = Array<T, components>;
  using CellFlow = Flow<D, T, Model::forced>;

  struct Fluid {
    T even_rate;
    T odd_rate;
    Array<T, D> acceleration;
  };

  static auto is_solid(Word cell) { return (cell & word::dynamics_mask) >= Model::fluids; }

  static State state_of(const Populations<S, T>& f) {
    if constexpr (Model::stores_moments) {
      return moments_of<S>(f).values;
    } else {
      return f;
    }
  }

  static Moments<D, T> moments(const State& state) {
    if constexpr (Model::stores_moments) {
      return {state};
    } else {
      return moments_of<S>(state);
    }
  }

  static Fluid fluid(Word cell, const Site<T>& site, const Number* numbers) {
    Array<T, 5> values = Model::template fluid<T>(Index<0>{}, site, numbers);
    unroll<Model::fluids, 1>([&]<int Kind>() {
      const Array<T, 5> own = Model::template fluid<T>(Index<Kind>{}, site, numbers);
      unroll<5>([&]<int K>() { values[K] = select((cell & word::dynamics_mask) == Kind, own[K], values[K]); });
    });
    Fluid chosen{values[0], values[1], {}};
    unroll<D>([&]<int A>() { chosen.acceleration[A] = values[2 + A]; });
    return chosen;
  }

  // No sound flow comes near this: the density is off by half, or the speed is near that of sound. NaN counts.
  static auto has_diverged(const State& state, Word cell) {
    const Moments<D, T> m = moments(state);
    T size = m.values[0] * m.values[0];
    unroll<D>([&]<int A>() { size = multiply_add(m.values[m.momentum(A)], m.values[m.momentum(A)], size); });
    return !(size < splat<T>(0.25)) && !is_solid(cell);
  }

  // Gives the populations that leave the cell to `out`, which has set(direction, value) and get(direction).
  template <class Out>
  static void depart(const State& state, Word cell, const Site<T>& site, const Number* numbers, const Out& out) {
    const Populations<S, T> g = collide(state, cell, site, numbers);
    unroll<S::size>([&]<int I>() { out.set(I, g[I]); });
    if (!any(is_solid(cell))) return;
    unroll<S::size>([&]<int I>() { out.set(I, select(is_solid(cell), T{}, g[I])); });
    if constexpr (Model::moving_masks > 0 || Model::moving_faces != 0) push(cell, site, numbers, out);
  }

  // `f` is what streamed in, and `sent` is the `out` that this cell's own depart() filled.
  template <class Sent>
  static State arrive(Populations<S, T> f, Word cell, const Sent& sent) {
    if (any((cell & word::any_blocked) != 0)) {
      unroll<S::size, 1>([&]<int I>() {
        constexpr int opposite = S::opposite(I);
        constexpr int bit = word::blocked(I);
        f[I] = select((cell & bit) != 0, f[I] + sent.get(opposite), f[I]);
      });
    }
    return state_of(f);
  }

  static Array<T, D> wall_velocity(Word cell, const Site<T>& site, const Number* numbers) {
    const Word solid = (cell & word::dynamics_mask) - Model::fluids;
    Array<T, D> velocity{};
    if constexpr (Model::moving_faces != 0) {
      const auto on_face = solid == word::moving_face;
      if (any(on_face)) velocity = face_velocity(select(on_face, cell, Word{}), site, numbers);
    }
    if constexpr (Model::moving_masks > 0) {
      unroll<Model::moving_masks>([&]<int Mask>() {
        const auto inside = solid == word::first_moving_mask + Mask;
        if (!any(inside)) return;
        const Array<T, 3> own = Model::template mask_velocity<T>(Index<Mask>{}, site, numbers);
        unroll<D>([&]<int A>() { velocity[A] = select(inside, own[A], velocity[A]); });
      });
    }
    return velocity;
  }

 private:
  static Populations<S, T> collide(const State& state, Word cell, const Site<T>& site, const Number* numbers) {
    const Fluid own = fluid(cell, site, numbers);
    const Moments<D, T> m = moments(state);
    const CellFlow flow = CellFlow::of(m, own.acceleration);
    if constexpr (Model::regularized_fluids == (1ULL << Model::fluids) - 1) {
      return collide_regularized<S>(m, flow, own.even_rate);
    } else {
      Populations<S, T> g = collide_two_rates<S>(state, flow, own.even_rate, own.odd_rate);
      if constexpr (Model::regularized_fluids != 0) {
        const auto regularized = is_regularized(cell);
        if (!any(regularized)) return g;
        const Populations<S, T> other = collide_regularized<S>(m, flow, own.even_rate);
        unroll<S::size>([&]<int I>() { g[I] = select(regularized, other[I], g[I]); });
      }
      return g;
    }
  }

  static auto is_regularized(Word cell) {
    auto found = cell != cell;  // NOLINT(misc-redundant-expression): false, in the type of a comparison
    unroll<Model::fluids>([&]<int Kind>() {
      if constexpr ((Model::regularized_fluids >> Kind & 1) != 0) found = found || (cell & word::dynamics_mask) == Kind;
    });
    return found;
  }

  // At an edge of the box, each component comes from the faces that it runs along. Then faces that slide in their own
  // planes add no mass to any cell, not even in a corner.
  static Array<T, D> face_velocity(Word cell, const Site<T>& site, const Number* numbers) {
    Array<T, D> sliding{};
    Array<T, D> faces_along{};
    Array<T, D> through{};
    unroll<2 * D>([&]<int Face>() {
      constexpr int bit = word::beyond_face(Face);
      const auto beyond = (cell & bit) != 0;
      Array<T, 3> own{};
      if constexpr ((Model::moving_faces >> Face & 1) != 0)
        own = Model::template face_velocity<T>(Index<Face>{}, site, numbers);
      unroll<D>([&]<int A>() {
        if constexpr (A == Face / 2) {
          through[A] = select(beyond, own[A], through[A]);
        } else {
          sliding[A] = select(beyond, sliding[A] + own[A], sliding[A]);
          faces_along[A] = select(beyond, faces_along[A] + 1, faces_along[A]);
        }
      });
    });
    unroll<D>([&]<int A>() {
      through[A] =
          select(faces_along[A] == 0, through[A], select(faces_along[A] == 1, sliding[A], sliding[A] * splat<T>(0.5)));
    });
    return through;
  }

  // Ladd's moving-wall term, with the wall's velocity at the middle of each link.
  template <class Out>
  static void push(Word cell, const Site<T>& site, const Number* numbers, const Out& out) {
    const auto pushes = is_solid(cell) && (cell & word::pushes_fluid) != 0;
    if (!any(pushes)) return;
    if constexpr (Model::walls_vary) {
#pragma unroll 1
      for (int i = 1; i < S::size; ++i) {
        Site<T> middle = site;
        unroll<D>([&]<int A>() { middle.position[A] += splat<T>(0.5) * splat<T>(S::c(i, A)); });
        const Array<T, D> velocity = wall_velocity(cell, middle, numbers);
        T along = empty_sum<T>();
        unroll<D>([&]<int A>() { along += S::c(i, A) == 0 ? T{} : splat<T>(S::c(i, A)) * velocity[A]; });
        out.set(i, select(pushes, splat<T>(6 * S::weight(i)) * along, out.get(i)));
      }
    } else {
      const Array<T, D> velocity = wall_velocity(cell, site, numbers);
      unroll<S::size, 1>([&]<int I>() {
        constexpr double factor = 6 * S::weight(I);
        out.set(I, select(pushes, splat<T>(factor) * along_direction<S, I>(velocity), out.get(I)));
      });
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

}  // namespace sim::lattice
