#pragma once

#include "lattice/kernels/stored_state.hpp"

namespace sim::lattice {

struct CellFields {
  FieldView state;
  FieldView words;
  FieldView masks;
  Extent extent;
  const Links* links;
  FieldRange window;  // the cells that are numbered
  FieldView user;
  Ends ends{AxisEnds::of(extent, 0), AxisEnds::of(extent, 1), AxisEnds::of(extent, 2)};
};

// Cells as observables and snapshots see them, in lattice units. A solid moves with its wall and has no pressure.
template <class Model, class Place = NativeCells>
class CellElement : public Site<typename Place::template Each<double>> {
 protected:
  using Stored = StoredState<Model, Place, double>;
  using T = typename Stored::T;
  using Cells = Dynamics<Model, T>;
  static constexpr int D = Cells::D;

 public:
  using Arguments = CellFields;
  using Number = T;

  T id;

  CellElement(const Arguments& fields, const double* numbers, Int64 number)
      : CellElement(fields, numbers, Place{numbered_within(fields.window, number)}) {}

  CellElement(const Arguments& fields, const double* numbers, const Place& place)
      : Site<T>(centres_of<T>(originals(place, fields.extent))),
        id(number_in_box(originals(place, fields.extent), fields.extent.size)),
        fields_(fields),
        numbers_(numbers),
        place_(place),
        word_(Stored{fields.state, place}.kind(fields.words)),
        now_(Cells::condition(Stored{fields.state, place}.all(), word_, *this, numbers)) {}

  template <class Visit>
  static void walk(const Arguments& fields, Int64 first, Int64 end, Visit visit) {
    Place::template walk<0>(fields.window, fields.extent, first, end, visit);
  }

  [[nodiscard]] T mask() const { return convert<T>(convert<Whole>(place_.template read<UInt8>(fields_.masks))); }
  [[nodiscard]] T is_solid() const { return select(solid(), splat<T>(1), T{}); }
  [[nodiscard]] T excess_density() const { return select(solid(), T{}, now_.flow.excess_density); }
  [[nodiscard]] T field(int number) const { return place_.template read<double>(fields_.user, number); }

  // A solid shows the value that it holds, or else the scalar's offset.
  [[nodiscard]] T scalar(int number) const {
    if constexpr (Model::scalars > 0) {
      if (any(solid())) {
        const T held = Solids<Model, T>::values(word_, *this, numbers_)[number];
        const T offset = Model::template scalar_offsets<T>(*this, numbers_)[number];
        return select(solid(), select(held < insulating && held > -insulating, held, T{}) + offset,
                      now_.local.scalar[number]);
      }
    }
    return now_.local.scalar[number];
  }

  // On a porous solid.
  [[nodiscard]] T drag(int axis) const { return now_.fluid.drag * now_.flow.inertia * velocity(axis); }

  [[nodiscard]] T velocity(int axis) const {
    if (axis >= D) return T{};
    if (!any(solid())) return now_.flow.velocity[axis];
    return select(solid(), Solids<Model, T>::drive(word_, *this, numbers_).velocity[axis], now_.flow.velocity[axis]);
  }

  // sqrt(2 S:S), from the cell's own stress.
  [[nodiscard]] T shear_rate() const { return select(solid(), T{}, now_.strain() * now_.fluid.even_rate); }

  template <int Axis>
  [[nodiscard]] T vorticity() const {
    constexpr int a = (Axis + 1) % 3;
    constexpr int b = (Axis + 2) % 3;
    if constexpr (a < D && b < D) {
      if (any(!solid())) return select(solid(), T{}, slope<b, a>() - slope<a, b>());
    }
    return T{};
  }

 protected:
  using Whole = typename Place::template Each<int>;

  [[nodiscard]] auto solid() const { return Cells::is_solid(word_); }

  const Arguments& fields_;
  const double* numbers_;
  Place place_;
  IntegerOf<T> word_;
  typename Cells::Condition now_;

 private:
  template <class, class>
  friend class CellElement;

  static Cell numbered_within(const FieldRange& window, Int64 number) {
    if constexpr (D == 3) return shifted(numbered_cell(number, window.extent), window.first);
    const Int64 row = number / window.extent[0];
    return {window.first[0] + static_cast<int>(number - row * window.extent[0]),
            window.first[1] + static_cast<int>(row), 0};
  }

  static T number_in_box(const Array<Whole, 3>& cell, const Cell& size) {
    const auto wide = [](auto value) { return convert<T>(value); };
    return wide(cell[0]) + splat<T>(size[0]) * (wide(cell[1]) + splat<T>(size[1]) * wide(cell[2]));
  }

  // Of a component of the velocity.
  template <int Component, int Axis>
  [[nodiscard]] T slope() const {
    if constexpr (Vectorised<T>) {
      return slope_in_lanes<Component, Axis>(fields_, numbers_, place_, now_.flow.velocity[Component]);
    } else {
      return slope_of_parabola<Component, Axis>();
    }
  }

  // These two are out of line for the sake of the time that compiling takes.
  template <int Component, int Axis>
  [[gnu::noinline, gnu::pure, gnu::flatten]] static T slope_in_lanes(const Arguments& fields, const double* numbers,
                                                                     Place place, T own) {
    constexpr Cell up{Axis == 0, Axis == 1, Axis == 2};
    const auto is_solid = [&](const Cell& shift) {
      return lattice::is_solid<Model>(place.shifted_by(shift).template read<int>(fields.words));
    };
    if (!any(is_solid(up) || is_solid(reversed(up)))) {
      const T below = velocity_at(fields, numbers, place.template near<-up[0], -up[1], -up[2]>(fields.ends))[Component];
      const T above = velocity_at(fields, numbers, place.template near<up[0], up[1], up[2]>(fields.ends))[Component];
      return ((own - below) + (above - own)) / 2;
    }
    T found{};
    for (int i = 0; i < place.count; ++i) {
      CellElement<Model, OneCell> one(fields, numbers, OneCell{place.in_lane(i)});
      if (!one.solid()) found[i] = one.template slope<Component, Axis>();
    }
    return found;
  }

  [[gnu::noinline, gnu::pure, gnu::flatten]] static Array<T, D> velocity_at(const Arguments& fields,
                                                                            const double* numbers, const Place& place) {
    return CellElement(fields, numbers, place).now_.flow.velocity;
  }

  // Through this cell and what lies on either side of it.
  template <int Component, int Axis>
  [[nodiscard]] double slope_of_parabola() const {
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
      const Cell next = upstream<S>(place_.coordinates, direction);
      const int next_word = FieldAccessor<const int>(fields_.words, next).get();
      const int face = 1 << (2 * Axis + side) & fields_.extent.faces_crossed(next);
      const int bit = word::blocked(direction);
      const bool is_open = (face & Model::outlet_faces) != 0 || (links.open & bit) != 0;
      const bool slips = (face & Model::mirror_faces) != 0 || (links.slip & bit) != 0;
      // Nothing is known beyond an outlet, so there the other side takes all the weight.
      distance[side] = is_open ? 0x1p60 : 1;
      if (!Cells::is_solid(next_word)) {
        secant[side] =
            sign * (CellElement(fields_, numbers_, OneCell{fields_.extent.wrapped(next)}).velocity(Component) - own);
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
};

}  // namespace sim::lattice
