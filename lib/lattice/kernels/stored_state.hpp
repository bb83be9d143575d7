#pragma once

#include "lattice/kernels/cell_lanes.hpp"
#include "lattice/kernels/dynamics.hpp"

namespace sim::lattice {

// The state of some cells, as numbers of type `Number`.
template <class Model, class Place, class Number = typename Model::Real>
struct StoredState {
  using Real = typename Model::Real;
  using T = typename Place::template Each<Number>;
  using Cells = Dynamics<Model, T>;
  static constexpr int step = Model::layout == Layout::zyxf ? Cells::components : 1;

  const FieldView& field;
  const Place& place;

  [[nodiscard]] T get(int component) const { return convert<T>(place.template read<Real, step>(field, component)); }
  void set(int component, T value) const {
    place.template write<Real, step>(field, component, convert<typename Place::template Each<Real>>(value));
  }

  [[nodiscard]] typename Cells::State all() const {
    typename Cells::State state;
    unroll<Cells::components>([&]<int K>() { state[K] = get(K); });
    return state;
  }

  // Of cells within the box, as far as it tells their dynamics.
  [[nodiscard]] IntegerOf<T> kind(const FieldView& words) const {
    if constexpr (Model::has_solid_masks || Model::fluids > 1) {
      return convert<IntegerOf<T>>(place.template read<int>(words));
    } else {
      return IntegerOf<T>{};
    }
  }
};

}  // namespace sim::lattice
