#pragma once

#include "lattice/kernels/links.hpp"

namespace sim::lattice {

// In a scalar's channels, a solid sends the value that it holds, or one of these.
constexpr double insulating = 0x1p100;
constexpr double letting_out = -0x1p100;

// What comes back of a scalar from a boundary that sent `held`: bounce-back where it insulates, a copy where it lets
// out, and otherwise anti-bounce-back, which makes the link's two populations add up to `pair`.
template <class T>
inline T returned_scalar(T held, T pair, T outwards, T inwards) {
  return select(held == splat<T>(insulating), outwards,
                select(held == splat<T>(letting_out), inwards, pair - outwards));
}

// What walls, inlets and outlets send into the fluid. Each is taken at the middle of the link.
template <class Model, class T>
struct Solids {
  using S = typename Model::Stencil;
  using C = Channels<Model>;
  using Word = IntegerOf<T>;
  using Number = ScalarOf<T>;
  static constexpr int D = S::dimensions;
  static constexpr bool any_is_active = Model::active_masks > 0 || Model::active_faces != 0;

  using Values = Array<T, larger(C::like_scalars, 1)>;

  struct Drive {
    Array<T, D> velocity;
    T excess_density;  // of an outlet mask
  };

  static Drive drive(Word cell, const Site<T>& site, const Number* numbers) {
    const Word solid = (cell & word::dynamics_mask) - Model::fluids;
    Drive found{};
    if constexpr (Model::active_faces != 0) {
      const auto on_face = solid == word::active_face;
      if (any(on_face)) found = face_drive(select(on_face, cell, Word{}), site, numbers);
    }
    if constexpr (Model::active_masks > 0) {
      unroll<Model::active_masks>([&]<int Mask>() {
        const auto inside = solid == word::first_active_mask + Mask;
        if (!any(inside)) return;
        const Array<T, 4> own = Model::template mask_drive<T>(Index<Mask>{}, site, numbers);
        unroll<D>([&]<int A>() { found.velocity[A] = select(inside, own[A], found.velocity[A]); });
        found.excess_density = select(inside, own[3], found.excess_density);
      });
    }
    return found;
  }

  // Of the scalars.
  static Values values(Word cell, const Site<T>& site, const Number* numbers) {
    const Word solid = (cell & word::dynamics_mask) - Model::fluids;
    Values held;
    unroll<C::like_scalars>([&]<int K>() { held[K] = splat<T>(insulating); });
    const auto take = [&](auto applies, const Values& own) {
      unroll<C::like_scalars>([&]<int K>() { held[K] = select(applies, own[K], held[K]); });
    };
    if constexpr (Model::active_faces != 0) {
      unroll<2 * D>([&]<int Face>() {
        constexpr int bit = word::beyond_face(Face);
        if constexpr ((Model::active_faces >> Face & 1) != 0)
          take(solid == word::active_face && (cell & bit) != 0,
               Model::template face_values<T>(Index<Face>{}, site, numbers));
      });
    }
    if constexpr (Model::active_masks > 0) {
      unroll<Model::active_masks>([&]<int Mask>() {
        take(solid == word::first_active_mask + Mask, Model::template mask_values<T>(Index<Mask>{}, site, numbers));
      });
    }
    return held;
  }

  // Ladd's moving-wall term, and an outlet's pressure.
  template <class Out>
  static void push(Word cell, const Site<T>& site, const Number* numbers, const Out& out) {
    const auto pushes = is_solid<Model>(cell) && (cell & word::pushes_fluid) != 0;
    if (!any(pushes)) return;
    if constexpr (Model::walls_vary) {
#pragma unroll 1
      for (int i = 1; i < S::size; ++i) {
        const Drive own = drive(cell, middle_of_link<S>(site, i), numbers);
        T along = empty_sum<T>();
        unroll<D>([&]<int A>() { along += S::c(i, A) == 0 ? T{} : splat<T>(S::c(i, A)) * own.velocity[A]; });
        out.set(i, select(pushes, splat<T>(6 * S::weight(i)) * with_pressure(along, own), out.get(i)));
      }
    } else {
      const Drive own = drive(cell, site, numbers);
      unroll<S::size, 1>([&]<int I>() {
        constexpr double factor = 6 * S::weight(I);
        const T along = along_direction<S, I>(own.velocity);
        out.set(I, select(pushes, splat<T>(factor) * with_pressure(along, own), out.get(I)));
      });
    }
  }

  template <class Out>
  static void send_values(Word cell, const Site<T>& site, const Number* numbers, const Out& out) {
    const auto solid = is_solid<Model>(cell);
#pragma unroll 1
    for (int channel = C::of_flow + 1; channel < C::of_flow + C::of_scalar; ++channel) {
      const Values held = values(cell, middle_of_link<C>(site, channel), numbers);
      unroll<C::like_scalars>([&]<int K>() {
        const int own = channel + K * C::of_scalar;
        out.set(own, select(solid, held[K], out.get(own)));
      });
    }
  }

 private:
  template <class Directions>
  static Site<T> middle_of_link(Site<T> site, int i) {
    unroll<D>([&]<int A>() { site.position[A] += splat<T>(0.5) * splat<T>(Directions::c(i, A)); });
    return site;
  }

  static T with_pressure(T along, const Drive& own) {
    return Model::has_outlet_masks ? multiply_add(splat<T>(1.0 / 3), own.excess_density, along) : along;
  }

  // At an edge of the box, each component comes from the faces that it runs along. Then faces that slide in their own
  // planes add no mass to any cell, not even in a corner.
  static Drive face_drive(Word cell, const Site<T>& site, const Number* numbers) {
    Array<T, D> sliding{};
    Array<T, D> faces_along{};
    Array<T, D> through{};
    unroll<2 * D>([&]<int Face>() {
      constexpr int bit = word::beyond_face(Face);
      const auto beyond = (cell & bit) != 0;
      Array<T, 4> own{};
      if constexpr ((Model::active_faces >> Face & 1) != 0)
        own = Model::template face_drive<T>(Index<Face>{}, site, numbers);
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
    return {through, T{}};
  }
};

}  // namespace sim::lattice
