#pragma once

#include "lattice/kernels/cell_element.hpp"
#include "lattice/kernels/initialise.hpp"

namespace sim::lattice {

// One cell as a user's kernel sees it.
template <class Model>
class EditedCell : public CellElement<Model> {
  using Base = CellElement<Model>;
  using Cells = Dynamics<Model, double>;
  using Start = Initialise<Model, Model>;
  using Values = typename Start::Values;

 public:
  using Base::Base;

  [[nodiscard]] Int64 identity() const { return cell_number(this->cell_, this->fields_.extent.size); }

  // Beyond a face that is not periodic lies a copy of the cell just inside it.
  [[nodiscard]] EditedCell at(double x, double y, double z) const {
    // The nearest whole number, with no call of the library. NaN gives 0.
    const auto whole = [](double shift) { return shift > -8 ? static_cast<int>(shift + 8.5) - 8 : 0; };
    const Extent& extent = this->fields_.extent;
    const Cell shift{whole(x), whole(y), whole(z)};
    Cell there = shifted(this->cell_, shift);
    unroll<Cells::D>([&]<int A>() {
      const int size = extent.size[A];
      if (shift[A] == 0 || static_cast<UInt32>(there[A]) < static_cast<UInt32>(size)) return;
      if (extent.periodic[A] == 0) there[A] = there[A] < 0 ? 0 : size - 1;
      if (extent.is_cut[A] == 0) there[A] = wrap(there[A], size);
    });
    return {this->fields_, this->numbers_, there};
  }

  // To the velocity's components, the excess density or a scalar, as `Values` numbers them.
  void add(int which, double change) {
    changes_[which] = change;
    is_changed_ = true;
  }

  // Moves the cell's equilibrium, and keeps its viscous stress and the scalars' fluxes.
  void finish() const {
    if (!is_changed_) return;
    Values values{this->velocity(0), this->velocity(1), this->velocity(2), this->excess_density()};
    unroll<Model::scalars>([&]<int K>() { values[Start::first_scalar + K] = this->scalar(K); });
    const typename Cells::State before = equilibrium(values);
    unroll<Start::first_scalar + Model::scalars>([&]<int K>() { values[K] += changes_[K]; });
    const typename Cells::State after = equilibrium(values);
    const FieldAccessor<typename Model::Real> state(this->fields_.state, this->cell_);
    unroll<Cells::components>([&]<int K>() { state.get(K) += after[K] - before[K]; });
  }

 private:
  EditedCell(const CellFields& fields, const double* numbers, const Cell& cell) : Base(fields, numbers, cell) {}

  [[nodiscard]] typename Cells::State equilibrium(const Values& values) const {
    Array<Values, 2 * Cells::D + 1> uniform;
    unroll<2 * Cells::D + 1>([&]<int K>() { uniform[K] = values; });
    return Cells::state_of(Start::populations(uniform, this->word_, *this, this->numbers_));
  }

  Values changes_{};
  bool is_changed_ = false;
};

}  // namespace sim::lattice
