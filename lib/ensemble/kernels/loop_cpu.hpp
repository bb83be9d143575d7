#pragma once

#include "device/cpu/kernels/vector.hpp"
#include "ensemble/kernels/stint.hpp"
#include "ensemble/kernels/twin.hpp"

namespace sim::ensemble {

// A system in each lane of a vector. Lanes past the end of the list repeat its last system, and are never stored.
template <class Number, int Members>
class Lanes : public Solo<Number, Members, Members * sizeof(Number) <= 256> {
 public:
  using Real = Number;
  using Mask = MaskOf<Real>;
  static constexpr int width = lane_count<Real>;
  static constexpr bool leads = true;

  Lanes(const Int64* list, Int64 count) : is_real_(lane_numbers<Real>() < static_cast<double>(count)) {
    for (int i = 0; i < width; ++i) {
      systems_[i] = list[smaller<Int64>(i, count - 1)];
      are_adjacent_ &= systems_[i] == systems_[0] + i && systems_[i] / Sheet::tile == systems_[0] / Sheet::tile;
    }
  }

  [[nodiscard]] Mask is_real() const { return is_real_; }
  static bool any(Mask mask) {
    using sim::any;
    return any(mask);
  }
  static Mask anywhere(Mask mask) { return mask; }
  static void synchronise() {}

  template <class Body>
  void each_system(Mask wanted, Body body) const {
    for (int i = 0; i < width; ++i) {
      if (wanted[i] != 0) body(systems_[i]);
    }
  }

  [[nodiscard, gnu::pure]] SIM_OUT_OF_LINE Real read(const Sheet& sheet, int which) const {
    if (are_adjacent_) return load_vector<Real>(&Record{sheet.row(systems_[0])}[which]);
    Real values;
    for (int i = 0; i < width; ++i) values[i] = RowAccess{systems_[i]}.read(sheet, which);
    return values;
  }

  SIM_OUT_OF_LINE void write(const Sheet& sheet, int which, Real values, Mask wanted) const {
    if (are_adjacent_) {
      double* place = &Record{sheet.row(systems_[0])}[which];
      const Real merged = select(wanted, values, load_vector<Real>(place));
      __builtin_memcpy(place, &merged, sizeof merged);
      return;
    }
    for (int i = 0; i < width; ++i) RowAccess{systems_[i]}.write(sheet, which, values[i], wanted[i] != 0);
  }

 private:
  Mask is_real_;
  Array<Int64, width> systems_;
  bool are_adjacent_ = true;
};

template <class Model, class Real>
struct CpuAdvance {
  using Arguments = AdvanceArguments;
  using Numbers = Array<double, Model::number_count>;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    using Team = Lanes<Real, Model::members>;
    block.for_each_run(divide_up<Int64>(arguments.count, Team::width), [&](Int64 first_batch, Int64 end_batch) {
      for (Int64 first = first_batch * Team::width; first < end_batch * Team::width; first += Team::width)
        advance<Model, Block>(Team(arguments.list + first, arguments.count - first), arguments, numbers.items);
    });
  }
};

}  // namespace sim::ensemble
