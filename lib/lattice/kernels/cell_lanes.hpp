#pragma once

#include "lattice/kernels/dynamics.hpp"

#ifndef __CUDACC_RTC__
#include "device/cpu/kernels/vector.hpp"
#endif

// The cells that one thread takes at a time, outside a sweep: one on a GPU, and a vector's worth on the CPU.
namespace sim::lattice {

// `Step` is 1 if a field's components lie apart, and otherwise their number.
template <class Stored, int Step>
inline Stored* address_in(const FieldView& field, const Cell& cell, int component) {
  return static_cast<Stored*>(field.origin) +
         (Int64{cell[0]} * Step + cell[1] * field.stride[1] + cell[2] * field.stride[2]) +
         (Step == 1 ? component * field.component_stride : component);
}

struct OneCell {
  template <class Scalar>
  using Each = Scalar;

  Cell coordinates;

  [[nodiscard]] Cell in_lane(int /*lane*/) const { return coordinates; }

  template <class Stored, int Step = 1>
  [[nodiscard]] Stored read(const FieldView& field, int component = 0) const {
    return *address_in<Stored, Step>(field, coordinates, component);
  }

  template <class Stored, int Step = 1>
  void write(const FieldView& field, int component, Stored value) const {
    *address_in<Stored, Step>(field, coordinates, component) = value;
  }
};

#ifndef __CUDACC_RTC__
struct CellLanes {
  static constexpr int width = lane_count<NativeVector<double>>;
  template <class Scalar>
  using Each = Vector<Scalar, width>;

  Array<Each<int>, 3> coordinates;  // lanes past `count` repeat the last
  Cell first;
  int count;
  bool is_run;  // along x, from `first`. Only a run can be written

  static CellLanes run(const Cell& first, int count) {
    using Whole = Each<int>;
    const auto along = lane_numbers<Whole>();
    return {{select(along < count, along, splat<Whole>(count - 1)) + first[0], splat<Whole>(first[1]),
             splat<Whole>(first[2])},
            first,
            count,
            true};
  }

  [[nodiscard]] Cell in_lane(int lane) const {
    return {coordinates[0][lane], coordinates[1][lane], coordinates[2][lane]};
  }

  // Lanes past `count` may get anything.
  template <class Stored, int Step = 1>
  [[nodiscard]] Each<Stored> read(const FieldView& field, int component = 0) const {
    Each<Stored> values;
    if (Step == 1 && is_run) [[likely]] {
      __builtin_memcpy(&values, address_in<Stored, Step>(field, first, component), sizeof values);
      return values;
    }
    Array<Stored, width> gathered;
    for (int i = 0; i < width; ++i) gathered[i] = *address_in<Stored, Step>(field, in_lane(i), component);
    return __builtin_bit_cast(Each<Stored>, gathered);
  }

  template <class Stored, int Step = 1>
  void write(const FieldView& field, int component, Each<Stored> values) const {
    store_first<Step>(address_in<Stored, Step>(field, first, component), values, count);
  }
};
#endif

// The cells of the box that some are, or are the periodic images of.
template <class Place>
inline auto originals(const Place& place, const Extent& extent) {
  auto found = place.coordinates;
  unroll<3>([&]<int A>() {
    if (any(found[A] < 0 || found[A] >= extent.size[A]))
      found[A] = per_lane([&](int index) { return extent.original(index, A); }, found[A]);
  });
  return found;
}

template <class T, class Whole>
inline Site<T> centres_of(const Array<Whole, 3>& cells) {
  const auto centre = [&](int axis) { return convert<T>(cells[axis]) + splat<T>(0.5); };
  return {centre(0), centre(1), centre(2)};
}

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
