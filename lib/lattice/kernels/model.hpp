#pragma once

#include "core/kernels/quick_math.hpp"
#include "lattice/kernels/cell_word.hpp"
#include "lattice/kernels/moments.hpp"

namespace sim::lattice {

// A `Model` says what a scenario uses, so that nothing else is compiled in. lattice/model.cpp derives one from this,
// and adds `Real`, `Stencil`, `layout`, `number_count` and the scenario's formulas.
struct PlainModel {
  static constexpr bool flows = true;  // otherwise the velocity stays as it starts
  static constexpr bool stores_moments = true;
  static constexpr bool incompressible = false;
  static constexpr bool forced = false;
  static constexpr bool is_porous = false;
  static constexpr bool has_eddies = false;
  static constexpr bool depends_on_shear = false;
  static constexpr bool depends_on_velocity = false;
  static constexpr bool is_thermal = false;

  static constexpr int fluids = 1;
  // A bit for each fluid.
  static constexpr int regularized_fluids = 1;
  static constexpr int cumulant_fluids = 0;
  static constexpr int bgk_fluids = 0;
  static constexpr int trt_fluids = 0;
  static constexpr int mrt_fluids = 0;

  // A bit for each face. Those that mirror are the outlets and slip faces, and are never active.
  static constexpr int active_faces = 0;
  static constexpr int mirror_faces = 0;
  static constexpr int outlet_faces = 0;
  static constexpr int active_masks = 0;
  static constexpr bool walls_vary = false;
  static constexpr bool has_solid_masks = false;
  static constexpr bool meets_solids = true;  // a loop may promise to give none to Dynamics
  static constexpr bool has_curved_walls = false;
  static constexpr bool has_slip_masks = false;
  static constexpr bool has_outlet_masks = false;
  static constexpr bool resists_backflow = false;

  static constexpr int scalars = 0;
  static constexpr bool has_carrier = false;
  static constexpr int phase = -1;  // the scalar that tells two phases apart
};

// All that streams: the flow's populations, or its fixed velocity, and then each scalar's populations. A scalar has one
// at rest, then one up each axis, then one down each. A Carrier comes as one scalar more.
template <class Model>
struct Channels {
  using S = typename Model::Stencil;
  static constexpr int dimensions = S::dimensions;
  static constexpr int of_flow = Model::flows ? S::size : dimensions;
  static constexpr int of_scalar = 2 * dimensions + 1;
  static constexpr int like_scalars = Model::scalars + (Model::has_carrier ? 1 : 0);
  static constexpr int first_of_carrier = of_flow + Model::scalars * of_scalar;
  static constexpr int size = of_flow + like_scalars * of_scalar;

  static constexpr int c(int channel, int axis) {
    if (channel < of_flow) return Model::flows ? S::c(channel, axis) : 0;
    const int own = (channel - of_flow) % of_scalar;
    return axis >= dimensions ? 0 : own == 1 + axis ? 1 : own == 1 + dimensions + axis ? -1 : 0;
  }

  static constexpr int direction(int channel) { return S::direction(c(channel, 0), c(channel, 1), c(channel, 2)); }

  // In the axes that have a bit set.
  static constexpr int mirrored(int channel, int axes) {
    if (channel < of_flow) return Model::flows ? S::scaled(channel, axes, -1) : channel;
    for (int axis = 0; axis < dimensions; ++axis) {
      if ((axes >> axis & 1) != 0 && c(channel, axis) != 0) return channel + c(channel, axis) * dimensions;
    }
    return channel;
  }

  // The faces that mirror a channel into the cells beside them, a bit for each.
  static constexpr int mirrors_of(int channel) {
    int faces = 0;
    for (int axis = 0; axis < dimensions; ++axis)
      faces |= (c(channel, axis) > 0 ? 1 : c(channel, axis) < 0 ? 2 : 0) << 2 * axis;
    return faces & Model::mirror_faces;
  }

  // Calls body<Axes>() with the axes that a cell beside `faces` has a channel mirrored in, unless there are none.
  template <int Channel, class Body>
  static void if_mirrored(int faces, Body body) {
    constexpr int possible = mirrors_of(Channel);
    unroll<8, 1>([&]<int Axes>() {
      constexpr int needed = possible & faces_of_axes(Axes);
      if constexpr (axes_of_faces(needed) == Axes) {
        if ((faces & possible) == needed) body.template operator()<Axes>();
      }
    });
  }
};

// What a fluid's formulas read as `element`.
template <class Model, class T>
struct Local : Site<T> {
  Array<T, larger(Model::scalars, 1)> scalar;
  T shear_rate;
  Array<T, Model::Stencil::dimensions> velocity;
};

template <class Model, class Word>
inline auto is_solid(Word cell) {
  return (cell & (Model::meets_solids ? word::dynamics_mask : 0)) >= Model::fluids;
}

template <int First, int Count, class T, int N>
inline Array<T, Count> part_of(const Array<T, N>& whole) {
  Array<T, Count> part;
  unroll<Count>([&]<int K>() { part[K] = whole[First + K]; });
  return part;
}

template <int First, class T, int N, int Count>
inline void set_part(Array<T, N>& whole, const Array<T, Count>& part) {
  unroll<Count>([&]<int K>() { whole[First + K] = part[K]; });
}

}  // namespace sim::lattice
