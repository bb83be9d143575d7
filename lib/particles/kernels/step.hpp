#pragma once

#include "particles/kernels/motion.hpp"
#include "particles/kernels/teams.hpp"

// The kernels that step. Each reads the present arrays and writes the next, so a step that goes wrong leaves the
// state before it whole. Steps are queued in batches, and those at or past `Status::halt` do nothing.
namespace sim::particles {

template <class Real>
struct StepArguments {
  Store<Real> store;
  Interactions<Real> interactions;
  Array<Real*, part_count> detached;             // for a part with a kernel of its own: `measured` arrays over slots
  Record<typename Store<Real>::Word>* energies;  // of each part
  Int64 step;
  Twofold dt;
  Array<Twofold, 3> tick;  // at scale 1
  double reach;            // of the lists, when the box is at scale 1
  double cutoff;
  double widest_gap;  // between the two
  double longest_move;
  bool is_staggered;
};

// A whole step is one kernel. Closing by itself leaves the level velocities in `next_velocities`, and the force and
// the virial in `next_positions`, for observers and baths. The opening goes on from those, to the same bits.
enum class Phase { whole, closing, opening };

template <class Model, class Team>
struct Stepping {
  using L = typename Team::L;
  using T = typename L::T;
  using Real = typename Model::Real;
  using Arguments = StepArguments<Real>;

  struct Numbers {
    Array<double, Model::field_numbers> fields;
    Array<Real, Model::law_numbers> laws;
  };

  static double scale(const Arguments& arguments) { return Model::has_barostat ? arguments.store.status->scale : 1; }

  template <class AnyLanes>
  static Surroundings<Model, AnyLanes> surroundings(const Arguments& arguments, const Numbers& numbers) {
    Array<Real, 3> tick;
    unroll<3>([&]<int A>() {
      tick[A] = (Model::has_barostat ? Twofold(arguments.tick[A].wide * scale(arguments)) : arguments.tick[A])
                    .template as<Real>();
    });
    return {arguments.store, arguments.interactions, numbers.laws.items, tick, arguments.step};
  }

  template <class Block, class Work>
  static void for_each_group(const Block& block, const Arguments& arguments, const Numbers& numbers, Work work) {
    if (arguments.store.status->halt <= arguments.step) return;
    const Surroundings<Model, L> around = surroundings<L>(arguments, numbers);
    Team::for_each_group(block, arguments.store.covered, arguments.interactions.turns,
                         [&](int first) { work(around, first); });
  }
};

template <class Model, class Team, int Part>
struct Detached : Stepping<Model, Team> {
  using Base = Stepping<Model, Team>;

  template <class Block>
  static void run(const Block& block, const typename Base::Arguments& arguments,
                  const typename Base::Numbers& numbers) {
    Base::for_each_group(block, arguments, numbers, [&](const auto& around, int first) {
      const auto load = part_load<measured, Part, Team>(around, first);
      unroll<measured>([&]<int C>() {
        *reinterpret_cast<typename Base::T*>(arguments.detached[Part] + Int64{C} * arguments.store.padded + first) =
            load[C];
      });
    });
  }
};

template <class Model, class Team, Phase Which>
struct Step : Stepping<Model, Team> {
  using Base = Stepping<Model, Team>;
  using Arguments = typename Base::Arguments;
  using Numbers = typename Base::Numbers;
  using L = typename Team::L;
  using T = typename L::T;
  using Wide = typename L::Wide;
  using Real = typename Model::Real;
  using Records = typename L::Records;
  static constexpr int D = Model::dimensions;
  static constexpr int K = Which == Phase::closing ? measured : force_only;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    const Store<Real>& store = arguments.store;
    Base::for_each_group(block, arguments, numbers, [&](const Surroundings<Model, L>& around, int first) {
      const double scale = Base::scale(arguments);
      Team::fetch_early(store.velocities + first);
      Team::fetch_early(store.anchors + first);
      Load<T, K> load = Which == Phase::opening ? kept_load(store, first) : sum_parts(arguments, around, first);
      const Records place = L::load(store.positions + first);
      // Formulas see the velocity that they would in a whole step, unless a bath has the level one.
      constexpr bool sees_level = Which == Phase::opening && Model::baths > 0;
      const Records motion = L::load((sees_level ? store.next_velocities : store.velocities) + first);
      const Body<Model, L, T> body{around, first, place, motion, scale};
      const Body<Model, L, Wide> exact{around, first, place, motion, scale};
      if constexpr (Model::has_fields && Which != Phase::opening) {
        const Array<Wide, 3> field = Model::template field<Wide>(exact, numbers.fields.items);
        unroll<D>([&]<int A>() { load[A] += convert<T>(field[A]); });
      }

      Mover<Model, L> mover(body, {load[0], load[1], load[2]}, arguments.dt.template as<Real>());
      if (Which != Phase::opening && arguments.is_staggered) mover.close();
      if constexpr (Which == Phase::opening && !sees_level) {
        const Records level = L::load(store.next_velocities + first);
        unroll<D>([&]<int A>() { mover.velocity[A] = L::real(level[A]); });
      }
      if constexpr (Which == Phase::closing) {
        mover.follow_force();
        const T zero_if_finite = (load[0] + load[1] + load[2] + load[3]) * 0;
        if (any(zero_if_finite != 0)) report_lost(block, exact, zero_if_finite != 0, zero_if_finite);
        L::store(store.next_positions + first,
                 {L::words(load[0]), L::words(load[1]), L::words(load[2]), L::words(load[4])});
      } else {
        const Triple<T> move = mover.open();
        drift(block, arguments, numbers, exact, move, mover.velocity);
      }
      const Triple<T>& velocity = mover.velocity;
      L::store(store.next_velocities + first,
               {L::words(velocity[0]), L::words(velocity[1]), L::words(velocity[2]), motion[3]});
    });
  }

 private:
  static Load<T, K> kept_load(const Store<Real>& store, int first) {
    const Records kept = L::load(store.next_positions + first);
    return {L::real(kept[0]), L::real(kept[1]), L::real(kept[2])};
  }

  // Each part is summed by itself, so it gives the same bits here as in a kernel of its own.
  static Load<T, K> sum_parts(const Arguments& arguments, const Surroundings<Model, L>& around, int first) {
    Load<T, K> total{};
    Records energies{};
    unroll<part_count>([&]<int Part>() {
      if constexpr (Which != Phase::opening && (Model::parts >> Part & 1) != 0) {
        Load<T, K> load;
        if constexpr ((Model::detached_parts >> Part & 1) != 0) {
          unroll<K>([&]<int C>() {
            load[C] = L::load(arguments.detached[Part] + Int64{C} * arguments.store.padded + first);
          });
        } else {
          load = part_load<K, Part, Team>(around, first);
        }
        unroll<K>([&]<int C>() { total[C] += load[C]; });
        if constexpr (K == measured) energies[Part] = L::words(load[3]);
      }
    });
    if constexpr (K == measured) L::store(arguments.energies + first, energies);
    return total;
  }

  template <class Block>
  static void drift(const Block& block, const Arguments& arguments, const Numbers& numbers,
                    const Body<Model, L, Wide>& body, const Triple<T>& move, Triple<T>& velocity) {
    const Store<Real>& store = arguments.store;
    const Real to_mid_step = Model::has_barostat ? static_cast<Real>(store.status->mid_scale / body.scale) : 1;
    Records place = body.place;
    Triple<T> ticks{};
    unroll<D>([&]<int A>() {
      ticks[A] = move[A] * reciprocal(body.tick[A] * to_mid_step);
      place[A] += whole_ticks<L>(ticks[A]);
    });
    auto is_lost = !(dot(move, move) <= static_cast<Real>(arguments.longest_move * arguments.longest_move));
    unroll<2 * D>([&]<int Number>() {
      if constexpr (Model::face(Number) != Face::periodic) {
        const auto is_through =
            meet_face<Number>(body, numbers.fields.items, arguments.dt.template as<Real>(), place, velocity, ticks);
        if constexpr (Model::face(Number) == Face::potential) is_lost = is_lost || is_through;
        if constexpr (Model::face(Number) == Face::remove) mark_removed(arguments, body, is_through);
      }
    });
    unroll<D>([&]<int A>() {
      // In a corner, one face can slide a particle a little way through another.
      using Whole = typename L::Whole;
      if constexpr (Model::face(2 * A) != Face::periodic) {
        const Whole inside = smaller(larger(L::whole(place[A]), Whole{}), splat<Whole>(store.geometry.top[A]));
        place[A] = with_bits_of<typename L::Words>(inside);
      }
    });
    L::store(store.next_positions + body.first, place);

    // No pair can have come into range unseen until some particle has strayed by half the skin.
    const Triple<T> strayed = body.gap(place, L::load(store.anchors + body.first));
    const double gap = larger(arguments.reach * body.scale - arguments.cutoff, 0.0);
    const auto allowed = static_cast<Real>((Model::has_barostat ? smaller(gap, arguments.widest_gap) : gap) / 2);
    const auto is_stale = is_lost || dot(strayed, strayed) >= allowed * allowed;
    if (!any(is_stale && L::counting_from(body.first) < store.count)) return;
    store.status->halt = arguments.step + 1;
    report_lost(block, body, is_lost, dot(move, move));
  }

  template <class Mask>
  static void mark_removed(const Arguments& arguments, const Body<Model, L, Wide>& body, Mask is_through) {
    if (!any(is_through)) return;
    const Store<Real>& store = arguments.store;
    for (int i = 0; i < smaller(L::width, store.count - body.first); ++i) {
      if (!lane(is_through, i)) continue;
      store.fates[lane(body.row(), i)] = Fate::removed;
      store.status->events.removals = 1;
      store.status->halt = arguments.step + 1;
    }
  }

  // The worst is kept. As bits, NaN ranks above every size.
  template <class Block, class Mask>
  static void report_lost(const Block& block, const Body<Model, L, Wide>& body, Mask is_lost, T size) {
    for (int i = 0; i < smaller(L::width, body.store.count - body.first); ++i) {
      const UInt64 rank = with_bits_of<UInt32>(static_cast<float>(lane(size, i))) & 0x7FFFFFFF;
      if (lane(is_lost, i)) block.atomic_max(&body.store.status->lost, rank << 32 | (lane(body.motion[3], i) + 1));
    }
  }
};

template <class Real>
struct MeasureTermsArguments : StepArguments<Real> {
  const int* members;   // ids
  Array<Real, 2>* out;  // the coordinate and the energy of each term
};

template <class Model, class Team, int Part>
struct MeasureTerms {
  using Real = typename Model::Real;
  using L = Lanes<Real, 1>;
  using Arguments = MeasureTermsArguments<Real>;
  using Numbers = typename Stepping<Model, Team>::Numbers;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    const Store<Real>& store = arguments.store;
    const auto around = Stepping<Model, Team>::template surroundings<L>(arguments, numbers);
    block.for_each_run(arguments.interactions.term_counts[Part], [&](Int64 first, Int64 end) {
      for (auto number = static_cast<int>(first); number < end; ++number) {
        Array<typename L::Records, Part + 1> members;
        unroll<Part + 1>([&]<int M>() {
          members[M] = L::load(store.positions + store.slot_of_id[arguments.members[Int64{number} * (Part + 1) + M]]);
        });
        const Term<Model, L, Part> term = make_term<Part>(around, members, &number);
        arguments.out[number] = {term.coordinate(), term.law()[1]};
      }
    });
  }
};

}  // namespace sim::particles
