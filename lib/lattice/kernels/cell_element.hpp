#pragma once

#include "lattice/kernels/dynamics.hpp"

namespace sim::lattice {

struct CellFields {
  FieldView state;
  FieldView words;
  FieldView masks;
  Extent extent;
};

// One cell as observables and snapshots see it, in lattice units. A solid moves with its wall and has no pressure.
template <class Model>
class CellElement : public NumberedSite {
  using Cells = Dynamics<Model, double>;
  static constexpr int D = Cells::D;

 public:
  using Arguments = CellFields;

  CellElement(const Arguments& fields, const double* numbers, Int64 number)
      : CellElement(fields, numbers, numbered_cell(number, fields.extent.size)) {}

  [[nodiscard]] int mask() const { return FieldAccessor<const UInt8>(fields_.masks, cell_).get(); }
  [[nodiscard]] bool is_solid() const { return Cells::is_solid(word_); }
  [[nodiscard]] double excess_density() const { return is_solid() ? 0 : flow_.excess_density; }

  [[nodiscard]] double velocity(int axis) const {
    if (axis >= D) return 0;
    return is_solid() ? Cells::wall_velocity(word_, *this, numbers_)[axis] : flow_.velocity[axis];
  }

  // sqrt(2 S:S), from the cell's own stress.
  [[nodiscard]] double shear_rate() const {
    if (is_solid()) return 0;
    const Tensor<D, double> stress = viscous_stress(moments_, flow_);
    double squares = 0;
    unroll<D * D>([&]<int K>() { squares += stress[K / D][K % D] * stress[K / D][K % D]; });
    return 1.5 * Cells::fluid(word_, *this, numbers_).even_rate / (1 + flow_.excess_density) * ::sqrt(2 * squares);
  }

  template <int Axis>
  [[nodiscard]] double vorticity() const {
    constexpr int a = (Axis + 1) % 3;
    constexpr int b = (Axis + 2) % 3;
    if constexpr (a < D && b < D) {
      if (!is_solid()) return slope<b, a>() - slope<a, b>();
    }
    return 0;
  }

 private:
  CellElement(const Arguments& fields, const double* numbers, const Cell& cell)
      : NumberedSite(numbered_centre_of(cell, fields.extent.size)),
        fields_(fields),
        numbers_(numbers),
        cell_(cell),
        word_(FieldAccessor<const int>(fields.words, cell).get()),
        moments_(read_moments(fields, cell)),
        flow_(Cells::CellFlow::of(moments_, Cells::fluid(word_, *this, numbers).acceleration)) {}

  static Moments<D, double> read_moments(const Arguments& fields, const Cell& cell) {
    typename Cells::State state;
    copy_from_field(state, FieldAccessor<const typename Model::Real>(fields.state, cell));
    return Cells::moments(state);
  }

  // The slope of the parabola through this cell and its two neighbours. A wall stands half a cell away.
  template <int Component, int Axis>
  [[nodiscard]] double slope() const {
    Array<double, 2> distance{};
    Array<double, 2> secant{};
#pragma unroll 1
    for (int side = 0; side < 2; ++side) {
      const int sign = 2 * side - 1;
      Cell next = cell_;
      next[Axis] += sign;
      const int next_word = FieldAccessor<const int>(fields_.words, next).get();
      distance[side] = Cells::is_solid(next_word) ? 0.5 : 1;
      Site<double> wall = *this;
      wall.position[Axis] += sign * distance[side];
      const double value = Cells::is_solid(next_word)
                               ? Cells::wall_velocity(next_word, wall, numbers_)[Component]
                               : CellElement(fields_, numbers_, fields_.extent.wrapped(next)).flow_.velocity[Component];
      secant[side] = sign * (value - flow_.velocity[Component]) / distance[side];
    }
    return (secant[0] * distance[1] + secant[1] * distance[0]) / (distance[0] + distance[1]);
  }

  const Arguments& fields_;
  const double* numbers_;
  Cell cell_;
  int word_;
  Moments<D, double> moments_;
  typename Cells::CellFlow flow_;
};

}  // namespace sim::lattice
