#pragma once

#include "lattice/kernels/tile_span.hpp"

namespace sim::lattice {

// Fills in what streams into a row of a CPU sweep from beyond the box.
template <class Model, int PlaneAxis>
struct RowGhosts {
  using Real = typename Model::Real;
  using C = Channels<Model>;
  using Rings = RowRings<C, Real, PlaneAxis>;

  // Takes what ghosts send, and keeps only what goes `way` along each axis where that is not 0.
  template <class T>
  struct Inwards {
    typename Rings::Row row;
    Cell way;

    [[nodiscard]] bool keeps(int channel) const {
      const auto agrees = [&](int axis) { return way[axis] == 0 || way[axis] == C::c(channel, axis); };
      return agrees(0) && agrees(1) && agrees(2);
    }
    [[nodiscard]] T get(int channel) const { return keeps(channel) ? load_vector<T>(row.of(channel)) : T{}; }
    void set(int channel, T value) const {
      if (keeps(channel)) store_vector(row.of(channel), value);
    }
  };

  // The ghosts at the ends of a row that has just been sent. `words` and `site` are of its first column.
  static void fill_ends(const typename Rings::Row& row, const Span& columns, const Extent& extent, const int* words,
                        Site<Real> site, const Real* numbers) {
    unroll<2>([&]<int Face>() {
      constexpr int inwards = Face == 0 ? 1 : -1;
      const int ghost = Face == 0 ? -1 : columns.size();
      const bool is_at_face = Face == 0 ? columns.first == 0 : columns.end == extent.size[0];
      if (columns.closes) {
        unroll<C::size>([&]<int I>() {
          if constexpr (C::c(I, 0) == inwards) row.of(I)[ghost] = row.of(I)[ghost + inwards * columns.size()];
        });
      } else if (!is_at_face || extent.periodic[0] != 0) {
        return;
      } else if constexpr ((Model::mirror_faces >> Face & 1) != 0) {
        unroll<C::size>([&]<int I>() {
          constexpr int mirrored = C::mirrored(I, 1);
          if constexpr (C::c(I, 0) == inwards) row.of(I)[ghost] = row.of(mirrored)[ghost + inwards];
        });
      } else {
        site.position[0] = static_cast<Real>(columns.first + ghost) + Real(0.5);
        Dynamics<Model, Real>::depart_from_solids(words[ghost], site, numbers,
                                                  Inwards<Real>{row.at(ghost), {inwards, 0, 0}});
      }
    });
  }

  // Before a row arrives from a step, puts what the faces beside it mirror where it will be looked for.
  static void fill_mirrors(const Rings& rings, int step, const Extent& extent, const Cell& row, int columns) {
    const int faces = extent.faces_beside(row) & Model::mirror_faces & ~faces_of_axes(1);
    if (faces == 0) return;
    unroll<C::size>([&]<int I>() {
      C::template if_mirrored<I>(faces, [&]<int Axes>() {
        __builtin_memcpy(rings.around(step, 0).template source<I>(0), rings.template mirrored_source<I, Axes>(step),
                         columns * sizeof(Real));
      });
    });
  }
};

}  // namespace sim::lattice
