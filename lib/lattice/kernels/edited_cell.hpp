#pragma once

#include "lattice/kernels/cell_element.hpp"
#include "lattice/kernels/initialise.hpp"
#include "sets/kernels/edit.hpp"

namespace sim::lattice {

struct EditedFields : CellFields {
  FieldView next_user;
};

// Cells as a user's kernel sees them, whose at() reaches so far. With `Carried` fields, those all go to a second copy,
// changed or not, so that no cell sees another's changes.
template <class Model, int Reach, int Carried, bool ChangesState>
class EditedCell : public CellElement<Model> {
  using Base = CellElement<Model>;
  using T = typename Base::T;
  using Cells = typename Base::Cells;
  using Values = StartValues<Model, T>;

 public:
  using Arguments = EditedFields;

  template <class Where>
  EditedCell(const Arguments& fields, const double* numbers, const Where& where)
      : Base(fields, numbers, where), next_user_(fields.next_user) {
    unroll<Carried>([&]<int K>() { carried_[K] = this->field(K); });
  }

  template <class Visit, class Place = NativeCells>
  static void walk(const Arguments& fields, Int64 first, Int64 end, Visit visit) {
    Place::template walk<Reach>(fields.window, fields.extent, first, end, visit);
  }

  [[nodiscard]] Int64 identity() const { return cell_number(this->place_.in_lane(0), this->fields_.extent.size); }

  template <int X, int Y, int Z>
  [[nodiscard]] Base at() const {
    return {this->fields_, this->numbers_, this->place_.template near<X, Y, Z>(this->fields_.ends)};
  }

  [[nodiscard]] Base at(T x, T y, T z) const {
    // The nearest whole number, with no call of the library. NaN gives 0, as may a lane that has left its loop.
    const auto whole = [](T shift) {
      return convert<typename Base::Whole>(select(shift > -2.5 && shift < 2.5, shift, T{}) + 8.5) - 8;
    };
    return {this->fields_, this->numbers_, this->place_.near(this->fields_.ends, {whole(x), whole(y), whole(z)})};
  }

  void set_field(int number, T value) {
    if constexpr (Carried > 0) {
      carried_[number] = select(sets::is_change(value), value, carried_[number]);
    } else if (any(sets::is_change(value))) {
      this->place_.template write<double>(this->fields_.user, number,
                                          select(sets::is_change(value), value, this->field(number)));
    }
  }

  // To the velocity's components, the excess density or a scalar, as `Values` numbers them.
  void add(int which, T change) {
    changes_[which] = select(sets::is_change(change), change, T{});
    is_changed_ = is_changed_ || sets::is_change(change);
  }

  void finish() const {
    unroll<Carried>([&]<int K>() { this->place_.template write<double>(next_user_, K, carried_[K]); });
    if constexpr (ChangesState) {
      if (any(is_changed_)) move_equilibrium();
    }
  }

 private:
  // It keeps the viscous stress and the scalars' fluxes.
  void move_equilibrium() const {
    Values values{this->velocity(0), this->velocity(1), this->velocity(2), this->excess_density()};
    unroll<Model::scalars>([&]<int K>() { values[first_start_scalar + K] = this->scalar(K); });
    typename Cells::State before = equilibrium(values);
    unroll<first_start_scalar + Model::scalars>([&]<int K>() { values[K] += changes_[K]; });
    typename Cells::State after = equilibrium(values);
    const typename Base::Stored stored{this->fields_.state, this->place_};
    typename Cells::State state = stored.all();
    unroll<Cells::components>(
        [&]<int K>() { stored.set(K, select(is_changed_, state[K] + (after[K] - before[K]), state[K])); });
  }

  [[nodiscard]] typename Cells::State equilibrium(const Values& values) const {
    return Cells::state_of(populations_for<Model, T>(values, {}, {}, this->word_, *this, this->numbers_));
  }

  const FieldView& next_user_;
  Array<T, larger(Carried, 1)> carried_;
  Values changes_{};
  decltype(T{} < T{}) is_changed_{};
};

}  // namespace sim::lattice
