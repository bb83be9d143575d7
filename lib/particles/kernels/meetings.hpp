#pragma once

#include "particles/kernels/edited.hpp"

// Finds the particles within some reach of one, for the laws that act between two.
namespace sim::particles {

#ifdef __CUDACC_RTC__
constexpr int meeting_lanes = 1;
#else
constexpr int meeting_lanes = larger<int>(vector_bytes / sizeof(double), 4);
#endif

// One particle in each lane, as those laws see it.
template <class L>
struct Party {
  using T = typename L::Wide;

  const Store<typename L::Real>& store;
  Array<int, L::width> slots;
  typename L::Records place;

  // Into the arrays by id.
  [[nodiscard]] int index(int i = 0) const { return store.is_split ? slots[i] : store.id_at(slots[i]); }
  // Its place in the order of birth, among the particles of all ranks.
  [[nodiscard]] int number() const { return store.id_at(slots[0]); }
  [[nodiscard]] T type() const { return convert<T>(L::whole(place[3])); }

  [[nodiscard]] T field(int number) const {
    Array<int, L::width> rows;
    unroll<L::width>([&]<int I>() { rows[I] = index(I); });
    return Lanes<double, L::width>::gather(&store.user.at(number, 0), rows.items);
  }
};

template <class L>
struct Meeting {
  using T = typename L::Wide;

  // The same in all lanes.
  struct Host {
    Party<Lanes<typename L::Real, 1>> party;

    [[nodiscard]] T type() const { return splat<T>(party.type()); }
    [[nodiscard]] T field(int number) const { return splat<T>(party.field(number)); }
  };

  Host own;
  Party<L> other;
  T square;

  [[nodiscard]] T distance() const { return square_root(square); }
};

template <class Real>
struct Vicinity {
  EditView<Real> view;
  NeighbourRows lists;  // these have no rows unless they hold all the pairs that matter
  double reach;

  [[nodiscard]] Party<Lanes<Real, 1>> party(int slot) const {
    return {view.particles.store, {slot}, Lanes<Real, 1>::load(view.particles.store.positions + slot)};
  }

  // Calls visit(meeting, is_near), with `Width` lanes or with one. One by itself is always near.
  template <int Width, class Visit>
  void for_each_meeting(int slot, Visit visit) const {
    if (!(reach > 0)) return;
    const Party<Lanes<Real, 1>> own = party(slot);
    if (lists.rows == nullptr) {
      return for_each_slot_near(view.particles.store, view.bins, view.range, slot, reach / view.particles.scale,
                                [&](int other) { meet<1>(own, other, visit); });
    }
    const Row row = lists.rows[slot];
    const int* entry = lists.begin(row);
    using Slots = Lanes<float, Width>;
    for (int left = row.count; left > 0; left -= Width, entry += Width) {
      const auto is_listed = Slots::counting_from(0) < left;
      meet<Width>(own, select(is_listed, Slots::load(entry), splat<typename Slots::Whole>(slot)), visit);
    }
  }

 private:
  template <int Width, class Visit>
  void meet(const Party<Lanes<Real, 1>>& own, Pack<int, Width> others, Visit& visit) const {
    using L = Lanes<Real, Width>;
    using T = typename L::Wide;
    const auto slots = with_bits_of<Array<int, Width>>(others);
    Meeting<L> meeting{{own}, {own.store, slots, L::gather(own.store.positions, slots.items)}, T{}};
    unroll<3>([&]<int A>() {
      const T gap = convert<T>(L::whole(meeting.other.place[A] - own.place[A])) *
                    (own.store.geometry.tick[A] * view.particles.scale);
      meeting.square += gap * gap;
    });
    const auto is_in_reach = meeting.square < reach * reach;
    if constexpr (Width == 1) {
      if (is_in_reach && others != own.slots[0]) visit(meeting, true);
    } else {
      visit(meeting, is_in_reach && convert<T>(others) != own.slots[0]);
    }
  }
};

}  // namespace sim::particles
