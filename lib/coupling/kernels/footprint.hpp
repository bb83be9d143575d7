#pragma once

#include "coupling/kernels/contact.hpp"

// How a point and the cells around it see each other. Everything here is in lattice units.
namespace sim::coupling {

// In cells from the box's corner.
using Place = Array<double, 3>;

// The weight of a cell whose centre is `r` away along one axis: linear, or that of Roma, Peskin and Berger (1999), or
// Peskin's (2002).
template <int Points, class Real>
inline Real cell_weight(Real r) {
  if constexpr (Points == 2) {
    return 1 - r;
  } else if constexpr (Points == 3) {
    return 2 * r <= 1 ? (1 + square_root(1 - 3 * r * r)) / 3 : (5 - 3 * r - square_root(1 - 3 * (1 - r) * (1 - r))) / 6;
  } else {
    return r <= 1 ? (3 - 2 * r + square_root(1 + 4 * r * (1 - r))) / 8
                  : (5 - 2 * r - square_root(1 + 4 * (r - 1) * (2 - r))) / 8;
  }
}

template <int Points>
inline int first_touched(double place) {
  return static_cast<int>(::floor(place - (Points - 1) / 2.0));
}

// Whether this rank holds all the cells that a point touches.
template <int Points>
inline bool holds(const lattice::Extent& extent, const Place& place) {
  bool is_held = true;
  unroll<3>([&]<int A>() {
    const bool is_periodic = extent.periodic[A] != 0;
    if (extent.is_cut[A] == 0 || (is_periodic && extent.held[A] >= extent.size[A])) return;
    const int first = first_touched<Points>(place[A]);
    const int offset = (is_periodic ? extent.nearest_image(first, A) : first) - extent.first_held[A];
    is_held &= offset >= 0 && offset + Points <= extent.held[A];
  });
  return is_held;
}

// The cells that a point touches, `Points` of them along each axis. Faces are dealt with once for each axis.
template <class Model, class Rules, int Points>
class Touched {
 public:
  static constexpr int D = Model::Stencil::dimensions;

  Touched(const FluidView& fluid, const Cell& first) : fluid_(fluid), first_(first) {
    const lattice::Extent& extent = fluid.extent;
    unroll<D>([&]<int A>() {
      const int size = extent.size[A];
      unroll<Points>([&]<int I>() { cells_[A][I] = first[A] + I; });
      if (!Rules::is_split && first[A] >= 0 && first[A] + Points <= size) [[likely]]
        return;
      unroll<Points>([&]<int I>() {
        int index = first[A] + I;
        if (face_crossed<A>(I) != 0) {
          index = index < 0 ? -1 - index : 2 * size - 1 - index;
          meets_face_ = true;
        }
        cells_[A][I] = Rules::is_split ? extent.nearest_image(index, A) : wrap(index, size);
      });
    });
  }

  [[nodiscard]] const Cell& first() const { return first_; }

  // Calls visit(contact, steps from the first).
  template <class Visit>
  void for_each_contact(Visit visit) const {
    if constexpr (Rules::has_faces) {
      if (meets_face_) return visit_all<true>(visit);
    }
    visit_all<false>(visit);
  }

  // Calls visit(row) with the number of each row along x, among those that this rank holds.
  template <class Visit>
  void for_each_row(Visit visit) const {
    const lattice::Extent& extent = fluid_.extent;
    unroll<rows>([&]<int Row>() {
      const Cell cell = cell_at({0, Row % Points, Row / Points});
      visit(cell[1] - extent.first_held[1] + Int64{extent.held[1]} * (cell[2] - extent.first_held[2]));
    });
  }

 private:
  static constexpr int rows = D == 3 ? Points * Points : Points;

  template <int Axis>
  [[nodiscard]] int face_crossed(int step) const {
    const int index = first_[Axis] + step;
    if (!Rules::has_faces || fluid_.extent.periodic[Axis] != 0) return 0;
    return (index < 0 ? 1 : index >= fluid_.extent.size[Axis] ? 2 : 0) << 2 * Axis;
  }

  [[nodiscard]] Cell cell_at(const Cell& steps) const {
    Cell cell{};
    unroll<D>([&]<int A>() { cell[A] = cells_[A][steps[A]]; });
    return cell;
  }

  template <bool MeetsFace, class Visit>
  void visit_all(Visit visit) const {
    const auto visit_row = [&](int row) {
      unroll<Points>([&]<int I>() {
        const Cell steps{I, row % Points, row / Points};
        int faces = 0;
        if constexpr (MeetsFace) unroll<D>([&]<int A>() { faces |= face_crossed<A>(steps[A]); });
        visit(Contact<Model, MeetsFace>(fluid_, cell_at(steps), faces), steps);
      });
    };
    if constexpr (Points == 2) {
      unroll<rows>([&]<int Row>() { visit_row(Row); });
    } else {
#pragma unroll 1
      for (UInt32 row = 0; row < rows; ++row) visit_row(static_cast<int>(row));
    }
  }

  const FluidView& fluid_;
  Cell first_;
  Array<Array<int, Points>, D> cells_;
  bool meets_face_ = false;
};

// Those cells, with their weights.
template <class Model, class Rules, int Points, class Real>
class Footprint : public Touched<Model, Rules, Points> {
  using Base = Touched<Model, Rules, Points>;
  static constexpr int D = Base::D;

 public:
  using Cells = Base;
  using Weight = Real;

  Footprint(const FluidView& fluid, const Place& place) : Base(fluid, first_cell(place)), place_(place) {
    unroll<D>([&]<int A>() {
      const auto past_first = static_cast<Real>(place[A] - (this->first()[A] + 0.5));
      unroll<Points>([&]<int I>() { weights_[A][I] = cell_weight<Points>(larger(past_first - I, I - past_first)); });
    });
  }

  static Cell first_cell(const Place& place) {
    Cell first{};
    unroll<D>([&]<int A>() { first[A] = first_touched<Points>(place[A]); });
    return first;
  }

  [[nodiscard]] const Place& place() const { return place_; }

  // The greatest weight. Along each axis it is one of those in the middle.
  [[nodiscard]] Real heaviest() const {
    Real product = 1;
    unroll<D>([&]<int A>() { product *= larger(weights_[A][(Points - 1) / 2], weights_[A][Points / 2]); });
    return product;
  }

  // Calls visit(contact, weight).
  template <class Visit>
  void for_each(Visit visit) const {
    this->for_each_contact([&](const auto& contact, const Cell& steps) {
      Real weight = weights_[0][steps[0]];
      unroll<D, 1>([&]<int A>() { weight *= weights_[A][steps[A]]; });
      visit(contact, weight);
    });
  }

  // The same, with the weights shared among the fluid cells alone.
  template <class Visit>
  void for_each_wetted(Visit visit) const {
    Real total = Model::has_solid_masks ? 0 : 1;
    if constexpr (Model::has_solid_masks)
      for_each([&](const auto& contact, Real weight) { total += contact.is_fluid() ? weight : 0; });
    for_each([&](const auto& contact, Real weight) {
      if (contact.is_fluid() && total > 0) visit(contact, weight / total);
    });
  }

 private:
  Place place_;
  Array<Array<Real, Points>, D> weights_;
};

}  // namespace sim::coupling
