#pragma once

#include "lattice/kernels/dynamics.hpp"
#include "sets/kernels/user_fields.hpp"

namespace sim::lattice {

struct CellFields {
  FieldView state;
  FieldView words;
  FieldView masks;
  Extent extent;
  const Links* links;
  FieldRange window;  // the cells that are numbered
  sets::FieldColumns user;
  FieldRange with_user_fields;
};

// One cell as observables and snapshots see it, in lattice units. A solid moves with its wall and has no pressure.
template <class Model>
class CellElement : public NumberedSite {
  using Cells = Dynamics<Model, double>;
  static constexpr int D = Cells::D;

 public:
  using Arguments = CellFields;

  CellElement(const Arguments& fields, const double* numbers, Int64 number)
      : CellElement(fields, numbers, shifted(numbered_cell(number, fields.window.extent), fields.window.first)) {}

  [[nodiscard]] int mask() const { return FieldAccessor<const UInt8>(fields_.masks, cell_).get(); }
  [[nodiscard]] bool is_solid() const { return Cells::is_solid(word_); }
  [[nodiscard]] double excess_density() const { return is_solid() ? 0 : now_.flow.excess_density; }

  [[nodiscard]] double& field(int number) const {
    return fields_.user.at(number, number_within(fields_.with_user_fields, cell_));
  }

  // A solid shows the value that it holds, or else the scalar's offset.
  [[nodiscard]] double scalar(int number) const {
    if constexpr (Model::scalars > 0) {
      if (is_solid()) {
        const double held = Solids<Model, double>::values(word_, *this, numbers_)[number];
        return (::fabs(held) < insulating ? held : 0) + Model::template scalar_offsets<double>(*this, numbers_)[number];
      }
    }
    return now_.local.scalar[number];
  }

  // On a porous solid.
  [[nodiscard]] double drag(int axis) const { return now_.fluid.drag * now_.flow.inertia * velocity(axis); }

  [[nodiscard]] double velocity(int axis) const {
    if (axis >= D) return 0;
    return is_solid() ? Solids<Model, double>::drive(word_, *this, numbers_).velocity[axis] : now_.flow.velocity[axis];
  }

  // sqrt(2 S:S), from the cell's own stress.
  [[nodiscard]] double shear_rate() const { return is_solid() ? 0 : now_.strain() * now_.fluid.even_rate; }

  template <int Axis>
  [[nodiscard]] double vorticity() const {
    constexpr int a = (Axis + 1) % 3;
    constexpr int b = (Axis + 2) % 3;
    if constexpr (a < D && b < D) {
      if (!is_solid()) return slope<b, a>() - slope<a, b>();
    }
    return 0;
  }

 protected:
  CellElement(const Arguments& fields, const double* numbers, const Cell& cell)
      : NumberedSite(numbered_centre_of(fields.extent.original(cell), fields.extent.size)),
        fields_(fields),
        numbers_(numbers),
        cell_(cell),
        word_(FieldAccessor<const int>(fields.words, cell).get()),
        now_(Cells::condition(read_state(fields, cell), word_, *this, numbers)) {}

  static typename Cells::State read_state(const Arguments& fields, const Cell& cell) {
    typename Cells::State state;
    copy_from_field(state, FieldAccessor<const typename Model::Real>(fields.state, cell));
    return state;
  }

  // The slope of the parabola through this cell and what lies on either side of it.
  template <int Component, int Axis>
  [[nodiscard]] double slope() const {
    using S = typename Model::Stencil;
    constexpr int up = S::direction(Axis == 0 ? 1 : 0, Axis == 1 ? 1 : 0, Axis == 2 ? 1 : 0);
    const bool is_linked = Cells::has_links && (word_ & word::linked) != 0;
    const Links links = is_linked ? fields_.links[word_ >> word::dynamics_bits & word::most_links] : Links{};
    const double own = now_.flow.velocity[Component];
    Array<double, 2> distance{};
    Array<double, 2> secant{};
#pragma unroll 1
    for (int side = 0; side < 2; ++side) {
      const int sign = 2 * side - 1;
      const int direction = side == 0 ? up : S::opposite(up);
      const Cell next = upstream<S>(cell_, direction);
      const int next_word = FieldAccessor<const int>(fields_.words, next).get();
      const int face = 1 << (2 * Axis + side) & fields_.extent.faces_crossed(next);
      const int bit = word::blocked(direction);
      const bool is_open = (face & Model::outlet_faces) != 0 || (links.open & bit) != 0;
      const bool slips = (face & Model::mirror_faces) != 0 || (links.slip & bit) != 0;
      // Nothing is known beyond an outlet, so there the other side takes all the weight.
      distance[side] = is_open ? 0x1p60 : 1;
      if (!Cells::is_solid(next_word)) {
        secant[side] = sign * (CellElement(fields_, numbers_, fields_.extent.wrapped(next)).velocity(Component) - own);
      } else if (!is_open && !slips) {
        // A wall that all but touches the centre would magnify the error of the cell's velocity.
        const double way = larger(0.25, static_cast<double>(links.detail[direction - 1]) / Links::whole_link);
        distance[side] = (links.curved & bit) != 0 ? way : 0.5;
        Site<double> wall = *this;
        wall.position[Axis] += sign * distance[side];
        const double value = Solids<Model, double>::drive(next_word, wall, numbers_).velocity[Component];
        secant[side] = sign * (value - own) / distance[side];
      }
    }
    return (secant[0] * distance[1] + secant[1] * distance[0]) / (distance[0] + distance[1]);
  }

  const Arguments& fields_;
  const double* numbers_;
  Cell cell_;
  int word_;
  typename Cells::Condition now_;
};

}  // namespace sim::lattice
