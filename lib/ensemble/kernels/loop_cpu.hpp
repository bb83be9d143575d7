#pragma once

#include "device/cpu/kernels/vector.hpp"
#include "ensemble/kernels/stint.hpp"
#include "ensemble/kernels/twin.hpp"

namespace sim::ensemble {

// A system in each lane of a vector. A lane with none of its own repeats another's, and is never stored.
template <class Number, int Members>
class Lanes : public Solo<Number, Members, Members * sizeof(Number) <= 256> {
 public:
  using Real = Number;
  using Mask = MaskOf<Real>;
  static constexpr int width = lane_count<Real>;
  static constexpr bool leads = true;

  [[nodiscard]] Mask is_real() const { return is_real_; }
  static bool any(Mask mask) {
    using sim::any;
    return any(mask);
  }
  static Mask anywhere(Mask mask) { return mask; }
  static void synchronise() {}

 protected:
  template <class Body>
  static void each_lane(Mask wanted, Body body) {
    if (!any(wanted)) return;
    for (int i = 0; i < width; ++i) {
      if (wanted[i] != 0) body(i);
    }
  }

  static void merge(double* place, Real values, Mask wanted) {
    const Real merged = select(wanted, values, load_vector<Real>(place));
    if constexpr (sizeof(Real) == vector_bytes) {
      store_vector(place, merged);
    } else {
      __builtin_memcpy(place, &merged, sizeof merged);
    }
  }

  Mask is_real_{};
};

// The next systems on the list, wherever they lie.
template <class Real, int Members>
class ListedLanes : public Lanes<Real, Members> {
  using Base = Lanes<Real, Members>;
  using Base::width;

 public:
  ListedLanes(const Int64* list, Int64 count) {
    this->is_real_ = lane_numbers<Real>() < static_cast<double>(count);
    for (int i = 0; i < width; ++i) {
      systems_[i] = list[smaller<Int64>(i, count - 1)];
      are_adjacent_ &= systems_[i] == systems_[0] + i && systems_[i] / Sheet::tile == systems_[0] / Sheet::tile;
    }
  }

  // Calls visit(team) for the teams that begin in a stretch of the list.
  template <class Visit>
  static void for_each(const AdvanceArguments& arguments, Int64 first, Int64 end, Visit visit) {
    for (; first < end; first += width) visit(ListedLanes(arguments.list + first, arguments.count - first));
  }

  template <class Body>
  void each_system(MaskOf<Real> wanted, Body body) const {
    this->each_lane(wanted, [&](int i) { body(systems_[i]); });
  }

  [[nodiscard, gnu::pure]] SIM_OUT_OF_LINE Real read(const Sheet& sheet, int which) const {
    if (are_adjacent_) return load_vector<Real>(&Record{sheet.row(systems_[0])}[which]);
    Real values;
    for (int i = 0; i < width; ++i) values[i] = RowAccess{systems_[i]}.read(sheet, which);
    return values;
  }

  SIM_OUT_OF_LINE void write(const Sheet& sheet, int which, Real values, MaskOf<Real> wanted) const {
    if (are_adjacent_) return this->merge(&Record{sheet.row(systems_[0])}[which], values, wanted);
    for (int i = 0; i < width; ++i) RowAccess{systems_[i]}.write(sheet, which, values[i], wanted[i] != 0);
  }

 private:
  Array<Int64, width> systems_;
  bool are_adjacent_ = true;
};

// Those on the list that lie side by side in one vector. It leaves lanes idle once systems have stopped, but reads and
// writes for next to nothing, which is what counts when stints are short.
template <class Real, int Members>
class AdjacentLanes : public Lanes<Real, Members> {
  static constexpr int width = lane_count<Real>;

 public:
  AdjacentLanes(const Int64* list, Int64 count)
      : tile_start_(list[0] / Sheet::tile * Sheet::tile),
        offset_((list[0] - tile_start_) / width * width),
        stand_in_(list[0] % width) {
    Real listed{};
    for (int i = 0; i < count && list[i] / width == list[0] / width; ++i) listed[list[i] % width] = 1;
    this->is_real_ = listed != 0;
  }

  template <class Visit>
  static void for_each(const AdvanceArguments& arguments, Int64 first, Int64 end, Visit visit) {
    const Int64* list = arguments.list;
    for (; first < end; ++first) {
      if (first == 0 || list[first] / width != list[first - 1] / width)
        visit(AdjacentLanes(list + first, arguments.count - first));
    }
  }

  template <class Body>
  void each_system(MaskOf<Real> wanted, Body body) const {
    this->each_lane(wanted, [&](int i) { body(tile_start_ + offset_ + i); });
  }

  [[nodiscard]] Real read(const Sheet& sheet, int which) const {
    const double* place = place_of(sheet, which);
    return select(this->is_real_, load_vector<Real>(place), splat<Real>(place[stand_in_]));
  }

  void write(const Sheet& sheet, int which, Real values, MaskOf<Real> wanted) const {
    this->merge(place_of(sheet, which), values, wanted);
  }

 private:
  [[nodiscard]] double* place_of(const Sheet& sheet, int which) const {
    return sheet.data + (tile_start_ * sheet.fields + offset_) + which * Sheet::tile;
  }

  Int64 tile_start_;
  Int64 offset_;
  Int64 stand_in_;
};

template <class Model, template <class, int> class Kind, class Real>
struct CpuAdvance {
  using Arguments = AdvanceArguments;
  using Numbers = Array<double, Model::number_count>;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    using Team = Kind<Real, Model::members>;
    constexpr int width = lane_count<Real>;
    block.for_each_run(divide_up<Int64>(arguments.count, width), [&](Int64 first, Int64 end) {
      Team::for_each(arguments, first * width, smaller(end * width, arguments.count),
                     [&](const Team& team) { advance<Model, Block>(team, arguments, numbers.items); });
    });
  }
};

}  // namespace sim::ensemble
