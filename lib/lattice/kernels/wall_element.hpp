#pragma once

#include "lattice/kernels/cell_element.hpp"

namespace sim::lattice {

struct WallFields {
  CellFields cells;
  const Cell* listed;
  Int64 count;
  Int64 mask;
};

// The force and torque that one fluid cell puts on a solid mask in the step to come, in lattice units, with the torque
// about the box's corner. It is the momentum that its links exchange, as seen from the moving wall, which makes it
// Galilean invariant (Wen, Zhang, Tu, Wang and Fang, 2014).
template <class Model>
struct WallElement {
  using Arguments = WallFields;
  using S = typename Model::Stencil;
  using Cells = Dynamics<Model, double>;

  Array<double, 3> force{};
  Array<double, 3> torque{};

  WallElement(const Arguments& wall, const double* numbers, Int64 number) {
    if (number >= wall.count) return;
    const CellFields& fields = wall.cells;
    const Cell here = wall.listed[number];
    Exchange<Model, double> exchange(fields.state, fields.words, fields.extent, fields.links, here, numbers);
    const auto pushed = exchange.f;
    exchange.reflect(fields.links);
    if constexpr (Cells::offsets_damping) take_back_offsets(exchange, fields, here, numbers);
#pragma unroll 1
    for (int i = 1; i < S::size; ++i) {
      const Cell from = upstream<S>(here, i);
      if (FieldAccessor<const UInt8>(fields.masks, from).get() != wall.mask) continue;
      // Beside the solid's own cell, even if the link crosses a periodic face.
      Site<double> middle = centre_of<double>(fields.extent.original(from));
      for (int a = 0; a < 3; ++a) middle.position[a] += 0.5 * S::c(i, a);
      const int solid = FieldAccessor<const int>(fields.words, fields.extent.inside(Model::mirror_faces, from)).get();
      const auto drive = Solids<Model, double>::drive(solid, middle, numbers);
      Array<double, 3> own{};
      for (int a = 0; a < S::dimensions; ++a)
        own[a] = drive.velocity[a] * pushed[i] - S::c(i, a) * (exchange.f[i] + exchange.sent[S::opposite(i)]);
      for (int a = 0; a < 3; ++a) {
        force[a] += own[a];
        torque[a] += middle.position[(a + 1) % 3] * own[(a + 2) % 3] - middle.position[(a + 2) % 3] * own[(a + 1) % 3];
      }
    }
  }

 private:
  // A curved wall takes what the collision sent it, and not what offset_damping() made of that.
  static void take_back_offsets(Exchange<Model, double>& exchange, const CellFields& fields, const Cell& here,
                                const double* numbers) {
    const auto now =
        Cells::condition(exchange.state, exchange.cell, centre_of<double>(fields.extent.original(here)), numbers);
    Populations<S, double> sent;
    Cells::send_flow(exchange.state, now, exchange.cell, numbers, StridedPopulations<double, 1>{sent.items});
    const int curved = LinkReader<double>(exchange.cell, fields.links).read(&Links::curved);
#pragma unroll 1
    for (int i = 1; i < S::size; ++i) {
      if ((curved & word::test_for(i)) != 0) exchange.sent[S::opposite(i)] = sent[S::opposite(i)];
    }
  }
};

}  // namespace sim::lattice
