#pragma once

#include "particles/kernels/noise.hpp"
#include "particles/kernels/shapes.hpp"
#include "particles/kernels/state.hpp"

// Each particle sums the forces on itself, in a fixed order. So a pair is worked out twice, and nothing is atomic.
namespace sim::particles {

template <class Real>
struct Interactions {
  NeighbourRows lists;
  Array<TermRows, part_count> terms;
  Array<const int*, part_count> kinds;          // by term
  Array<const Real*, part_count> coefficients;  // by coefficient and then by term, where terms have their own
  Array<int, part_count> term_counts;
  const Real* tables;
  Twofold closest;  // squared; while moves are capped, pairs that are nearer count as this near
  UInt32 seed;
  int turns;  // see WarpTeam
};

// The force, then the energy and the virial if they are measured.
template <class T, int K>
using Load = Array<T, K>;
constexpr int force_only = 3;
constexpr int measured = 5;

// What formulas of any kind can read.
template <class Model, class L>
struct Surroundings {
  using Real = typename Model::Real;
  using T = typename L::T;

  const Store<Real>& store;
  const Interactions<Real>& interactions;
  const Real* numbers;
  Array<Real, 3> tick;
  Int64 step;

  template <int Size>
  [[nodiscard]] T lookup(int offset, T index) const {
    return L::template look_up<Size>(interactions.tables + offset, index);
  }

  [[nodiscard]] Triple<T> gap(const typename L::Records& to, const typename L::Records& from) const {
    Triple<T> gap{};
    unroll<Model::dimensions>([&]<int A>() { gap[A] = L::ticks_between(to[A], from[A]) * tick[A]; });
    return gap;
  }
};

template <class L>
inline typename L::Records spread(const Record<typename L::Word>& record) {
  using Words = typename L::Words;
  return {splat<Words>(record.words[0]), splat<Words>(record.words[1]), splat<Words>(record.words[2]),
          splat<Words>(record.words[3])};
}

// One particle and a batch of its neighbours.
template <class Model, class L>
struct Pair : Surroundings<Model, L> {
  using T = typename L::T;

  int slot;
  const int* others;
  typename L::Whole type_pair;
  Triple<T> apart;  // from the neighbour
  T square;
  typename L::Records own_motion;
  typename L::Records other_motion;

  [[nodiscard]] T types() const { return convert<T>(type_pair); }
  [[nodiscard]] T own(int column) const { return splat<T>(this->store.column(column)[slot]); }
  [[nodiscard]] T other(int column) const { return L::gather(this->store.column(column), others); }

  // The rate at which half the square of the distance grows.
  [[nodiscard]] T parting() const {
    Triple<T> relative;
    unroll<3>([&]<int A>() { relative[A] = L::real(own_motion[A]) - L::real(other_motion[A]); });
    return dot(relative, apart);
  }

  // The same for both particles, with variance 1/12.
  [[nodiscard]] T noise() const {
    const auto is_first = own_motion[3] < other_motion[3];
    return Noise<L>(this->interactions.seed, pair_site, this->step, select(is_first, own_motion[3], other_motion[3]),
                    select(is_first, other_motion[3], own_motion[3]))
        .centred(0);
  }
};

template <int K, class Team, class Model, class L = typename Team::L>
inline Load<typename L::T, K> pair_load(const Surroundings<Model, L>& around, int first) {
  using T = typename L::T;
  const auto& store = around.store;
  Load<T, K> load =
      Team::template sum_rows<K>(around.interactions.lists, first, around.interactions.turns, [&](int slot) {
        const Record<typename L::Word> place = store.positions[slot];
        typename L::Records own_motion{};
        if constexpr (Model::pairs_see_motion) own_motion = spread<L>(store.velocities[slot]);
        return [&, slot, place, own_motion](const int* others, auto is_listed, Load<T, K>& sums) {
          const typename L::Records own = spread<L>(place);
          const typename L::Records other = L::gather(store.positions, others);
          Pair<Model, L> pair{around, slot, others, L::whole(own[3] * Model::types + other[3]), around.gap(own, other)};
          pair.square = least_square<T>();
          unroll<Model::dimensions>(
              [&]<int A>() { pair.square = multiply_add(pair.apart[A], pair.apart[A], pair.square); });
          // A spare lane may be anywhere, and a library's vector functions are slow for far-flung arguments.
          if constexpr (L::width > 1 && Model::pairs_call_library)
            pair.square = select(is_listed, pair.square, splat<T>(pair.square[0]));
          if constexpr (Model::caps_moves)
            pair.square = larger(pair.square, splat<T>(around.interactions.closest.template as<typename L::Real>()));
          if constexpr (Model::pairs_see_motion) {
            pair.own_motion = own_motion;
            pair.other_motion = L::gather(store.velocities, others);
          }
          // Each is zero out of range: the force over the distance, the part of that which is conservative, the energy.
          const Array<T, 3> law = Model::template pair<T>(pair, around.numbers);
          const T push = select(is_listed, law[0], T{});
          unroll<Model::dimensions>([&]<int A>() { sums[A] = multiply_add(push, pair.apart[A], sums[A]); });
          if constexpr (K == measured) {
            sums[3] += select(is_listed, law[2], T{});
            sums[4] += select(is_listed, law[1] * pair.square, T{});
          }
        };
      });
  unroll<K, force_only>([&]<int C>() { load[C] *= splat<T>(0.5); });
  return load;
}

// One bond, angle or dihedral for each lane.
template <class Model, class L, int Part>
struct Term : Surroundings<Model, L>, Shape<Part + 1, typename L::T> {
  using T = typename L::T;

  const int* numbers_of_terms;

  [[nodiscard]] T kind() const {
    Array<int, L::width> kinds;
    for (int i = 0; i < L::width; ++i) kinds[i] = this->interactions.kinds[Part][numbers_of_terms[i]];
    return convert<T>(L::load(kinds.items));
  }

  [[nodiscard]] T coefficient(Int64 number) const {
    const Interactions<typename L::Real>& all = this->interactions;
    return L::gather(all.coefficients[Part] + number * all.term_counts[Part], numbers_of_terms);
  }

  // The energy's slope along the shape's coordinate, and the energy.
  [[nodiscard]] Array<T, 2> law() const { return Model::template term<T>(Index<Part>{}, *this, this->numbers); }
};

template <int Part, class Model, class L>
inline Term<Model, L, Part> make_term(const Surroundings<Model, L>& around,
                                      const Array<typename L::Records, Part + 1>& members, const int* numbers) {
  Array<Triple<typename L::T>, Part> legs;
  unroll<Part>([&]<int M>() { legs[M] = around.gap(members[M + 1], members[M]); });
  return {around, Shape<Part + 1, typename L::T>(legs), numbers};
}

template <int K, int Part, class Model, class L>
inline Load<typename L::T, K> term_load(const Surroundings<Model, L>& around, int first) {
  using T = typename L::T;
  using Whole = typename L::Whole;
  constexpr int width = L::width;
  const TermRows& table = around.interactions.terms[Part];
  const typename L::Records own = L::load(around.store.positions + first);
  Array<Row, width> rows;
  Array<int, width> counts;
  int longest = 0;
  for (int i = 0; i < width; ++i) {
    rows[i] = table.rows[first + i];
    counts[i] = rows[i].count;
    longest = larger(longest, counts[i]);
  }

  Load<T, K> load{};
  for (int turn = 0; turn < longest; ++turn) {
    // A lane that has run out reads the table's first entry, and drops the result.
    Array<Array<int, width>, Part> slots;
    Array<int, width> numbers;
    Array<int, width> roles;
    for (int i = 0; i < width; ++i) {
      const Record<int> entry = width == 1 || turn < counts[i] ? table.begin(rows[i])[turn] : table.entries[0];
      unroll<Part>([&]<int M>() { slots[M][i] = entry.words[M]; });
      numbers[i] = entry.words[3] >> 1;
      roles[i] = entry.words[3] & 1;
    }
    const auto is_inner = Part > 1 && convert<Whole>(L::load(roles.items)) != 0;
    const auto is_present = width == 1 || convert<Whole>(L::load(counts.items)) > turn;

    Array<typename L::Records, Part + 1> members;
    unroll<Part>([&]<int M>() { members[M + 1] = L::gather(around.store.positions, slots[M].items); });
    unroll<3>([&]<int A>() {
      members[0][A] = select(is_inner, members[1][A], own[A]);
      members[1][A] = select(is_inner, own[A], members[1][A]);
    });
    const Term<Model, L, Part> term = make_term<Part>(around, members, numbers.items);
    const Array<T, 2> law = term.law();
    const Triple<T> gradient = term.gradient(is_inner);
    unroll<Model::dimensions>(
        [&]<int A>() { load[A] = select(is_present, multiply_add(-law[0], gradient[A], load[A]), load[A]); });
    if constexpr (K == measured) {
      load[3] += select(is_present, law[1] * splat<T>(1.0 / (Part + 1)), T{});
      // Angles do not change when the box is scaled, so only bonds add to the pressure.
      if constexpr (Part == 1) load[4] -= select(is_present, law[0] * term.square * splat<T>(0.5), T{});
    }
  }
  return load;
}

template <int K, int Part, class Team, class Model, class L = typename Team::L>
inline Load<typename L::T, K> part_load(const Surroundings<Model, L>& around, int first) {
  if constexpr (Part == pair_part) {
    return pair_load<K, Team>(around, first);
  } else {
    return term_load<K, Part>(around, first);
  }
}

}  // namespace sim::particles
