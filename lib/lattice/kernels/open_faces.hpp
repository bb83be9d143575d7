#pragma once

#include "lattice/kernels/solids.hpp"

namespace sim::lattice {

// Slip faces and outlets both mirror what streams into them, and the sweeps see to that. For slip it is all there is
// to do. A cell beside an outlet first replaces what it sends out with what its copy beyond the face would send in.
// That copy has the pressure that puts the outlet's own on the face, so a developed flow is exact.
template <class Model, class T>
struct OpenFaces {
  using S = typename Model::Stencil;
  using C = Channels<Model>;
  using Word = IntegerOf<T>;
  using Number = ScalarOf<T>;
  static constexpr int D = S::dimensions;

  // Calls body<Face>(condition, place on the face) for each of `Faces` that the cell lies beside.
  template <int Faces, class Body>
  static void beside(Word cell, const Site<T>& site, const Number* numbers, Body body) {
    const Array<T, 3> box = Model::template box_size<T>(site, numbers);
    unroll<2 * D>([&]<int Face>() {
      if constexpr ((Faces >> Face & 1) != 0) {
        Site<T> on_face = site;
        on_face.position[Face / 2] = Face % 2 == 0 ? T{} : box[Face / 2];
        const T apart = site.position[Face / 2] - on_face.position[Face / 2];
        const auto applies = apart == splat<T>(Face % 2 == 0 ? 0.5 : -0.5) && !is_solid<Model>(cell);
        if (any(applies)) body.template operator()<Face>(applies, on_face);
      }
    });
  }

  template <int Face, class Condition, class CellFlow, class Out>
  static void let_out(Condition applies, Word blocked, const Moments<D, T>& m, const CellFlow& flow, T rate,
                      const Site<T>& on_face, const Number* numbers, const Out& out) {
    constexpr int axis = Face / 2;
    constexpr int inwards = Face % 2 == 0 ? 1 : -1;
    const T backflow = maximum(splat<T>(inwards) * flow.velocity[axis], T{});
    T lacking = Model::template face_drive<T>(Index<Face>{}, on_face, numbers)[3] - flow.excess_density;
    if constexpr (Model::resists_backflow) lacking -= backflow_loss(backflow);
    Tensor<D, T> stress = viscous_stress(m, flow);
    const T removed = (rate - 1) * (1 - trust_in_stress(rate));
    // What comes in is turned to right angles, since nothing beyond the face says otherwise. But a stream that runs
    // along the face keeps its speed, or the least inflow would brake it as a wall does.
    constexpr double glancing_slope = 0.25;
    T glancing = splat<T>(1e-30);
    unroll<D>([&]<int A>() {
      if constexpr (A != axis) glancing = multiply_add(flow.velocity[A], flow.velocity[A], glancing);
    });
    glancing *= splat<T>(glancing_slope * glancing_slope);
    const T turned = select(backflow * backflow > glancing, 1 - glancing * reciprocal(backflow * backflow), T{});
    Array<T, D> sideways{};
    unroll<D>([&]<int A>() {
      if constexpr (A != axis) sideways[A] = turned * flow.velocity[A];
      unroll<D>([&]<int B>() { stress[A][B] = A == B ? removed * stress[A][B] : empty_sum<T>(); });
    });
    unroll<S::size, 1>([&]<int I>() {
      if constexpr (S::c(I, axis) == inwards) {
        constexpr int mirrored = S::scaled(I, 1 << axis, -1);
        constexpr int bounces = word::test_for(S::opposite(mirrored));
        constexpr double weight = S::weight(I);
        const T change = multiply_add(splat<T>(-1.5), along_direction<S, I>(sideways), lacking);
        const T copy = multiply_add(splat<T>(2 * weight), change, out.get(I) + share_of_stress<S, I>(stress));
        out.set(mirrored, select(applies && (blocked & bounces) == 0, copy, out.get(mirrored)));
      }
    });
  }

  // A scalar is copied, mirrored or held at a value.
  template <int Face, class Condition, class Out>
  static void bound_scalars(Condition applies, const Site<T>& on_face, const Number* numbers, const Out& out) {
    const auto values = Model::template face_values<T>(Index<Face>{}, on_face, numbers);
    // What the two populations of the link add up to, for a value of 1. A carrier comes first, and adds to it.
    T pair = splat<T>(0.25);
    unroll<C::like_scalars>([&]<int Turn>() {
      constexpr int K = C::like_scalars - 1 - Turn;
      constexpr int up = C::of_flow + K * C::of_scalar + 1 + Face / 2;
      constexpr int inwards = Face % 2 == 0 ? up : up + D;
      constexpr int outwards = Face % 2 == 0 ? up + D : up;
      const T leaving = out.get(outwards);
      const T returned = returned_scalar(values[K], pair * values[K], leaving, out.get(inwards));
      if constexpr (K == Model::scalars) pair += leaving + returned;
      out.set(outwards, select(applies, returned, leaving));
    });
  }
};

}  // namespace sim::lattice
