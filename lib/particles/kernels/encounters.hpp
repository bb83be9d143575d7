#pragma once

#include "particles/kernels/meetings.hpp"
#include "particles/kernels/noise.hpp"
#include "particles/kernels/rewiring.hpp"

// The kernels that have a scenario's formulas in them: terms that end, bonds that form, and species that flow.
namespace sim::particles {

// A kernel that does `Work::run` for each of `arguments.count` items, unless the step is one that was not taken.
template <class Work, class Laws>
struct ForEachInStep {
  using Arguments = typename Work::Arguments;
  using Numbers = Array<double, Laws::number_count>;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& numbers) {
    if (arguments.status->halt <= arguments.step) return;
    block.for_each_run(arguments.count, [&](Int64 first, Int64 end) {
      for (Int64 item = first; item < end; ++item)
        Work::template run<Laws>(arguments, numbers.items, static_cast<int>(item));
    });
  }
};

struct InStep {
  Status* status;
  Int64 step;
  int count;
  UInt32 seed;
};

template <class Real>
struct EndingArguments : InStep {
  TermView<Real> terms;
  int* endings;
};

template <class Real, int Part>
struct JudgeTerms {
  using Arguments = EndingArguments<Real>;

  template <class Laws>
  static void run(const Arguments& judge, const double* numbers, int number) {
    const TermElement<Real> term(judge.terms, numbers, number);
    const double chance = Laws::template ending<double>(Index<Part>{}, term, numbers)[0];
    if (!(chance > 0)) return;
    if (unit_draw(judge.seed, ending_site + Part, term.id(), static_cast<double>(judge.step)) >= chance) return;
    judge.endings[number] = 1;
    judge.status->events.endings = 1;
  }
};

template <class Real>
struct CourtshipArguments : InStep {
  Vicinity<Real> vicinity;
  Links bonds;
  const int* kinds;  // null if there is only one
  int* partners;
  Array<int, 2> types;
  int kind;
  int most;          // bonds of this kind on a particle
  bool is_repeated;  // `partners` holds the choices of an earlier round in this step
};

// Each pair draws once a step, alike on both sides. Of the pairs that would bond, a particle picks the lowest draw.
template <class Real, int Rule>
struct ChoosePartners {
  using Arguments = CourtshipArguments<Real>;

  template <class Laws>
  static void run(const Arguments& court, const double* numbers, int slot) {
    const auto own = court.vicinity.party(slot);
    const int id = own.number();
    // Bonds have only been added since, so a particle that found nobody then would find nobody now.
    if (court.is_repeated && court.partners[own.index()] < 0) return;
    court.partners[own.index()] = -1;
    if ((own.type() != court.types[0] && own.type() != court.types[1]) || !has_room(court, own.index())) return;
    const int wanted = court.types[own.type() == court.types[0] ? 1 : 0];
    int best = -1;
    double lowest = 0;
    court.vicinity.template for_each_meeting<1>(slot, [&](const auto& meeting, bool /*is_near*/) {
      const auto& other = meeting.other;
      if (other.type() != wanted || !has_room(court, other.index())) return;
      const int partner = other.number();
      const double pair = smaller(id, partner) * 0x1p23 + larger(id, partner) % (1 << 23);
      const UInt32 site = forming_site + (court.kind << 8 | larger(id, partner) >> 23);
      const double draw = unit_draw(court.seed, site, pair, static_cast<double>(court.step));
      if (!(draw < Laws::template forming<double>(Index<Rule>{}, meeting, numbers)[0])) return;
      if (are_bonded(court, own.index(), other.index())) return;
      if (best >= 0) court.status->events.contests = 1;
      if (best >= 0 && (draw > lowest || (draw == lowest && partner > best))) return;
      best = partner;
      lowest = draw;
    });
    court.partners[own.index()] = best;
    if (best >= 0) court.status->events.proposals = 1;
  }

 private:
  static bool has_room(const Arguments& court, int id) {
    const int all = court.bonds.rows[id].count;
    if (all < court.most || court.kinds == nullptr) return all < court.most;
    int held = 0;
    court.bonds.for_each(id, [&](const Record<int>& bond) { held += court.kinds[bond.words[3] >> 1] == court.kind; });
    return held < court.most;
  }

  static bool are_bonded(const Arguments& court, int id, int other) {
    bool is_found = false;
    court.bonds.for_each(id, [&](const Record<int>& bond) { is_found |= bond.words[0] == other; });
    return is_found;
  }
};

template <class Real>
struct FlowArguments : InStep {
  Vicinity<Real> vicinity;
  sets::FieldColumns next;
};

// `Laws::flow` has, for each species, what a particle gives a neighbour in a step, and its slope by the own amount.
template <class Real>
struct Exchange {
  using Arguments = FlowArguments<Real>;

  template <class Laws>
  static void run(const Arguments& flow, const double* numbers, int slot) {
    constexpr int count = 2 * Laws::species;
    Array<double, count> sums{};
    Array<Pack<double, meeting_lanes>, count> by_lane{};
    flow.vicinity.template for_each_meeting<meeting_lanes>(slot, [&]<class L>(const Meeting<L>& meeting, auto is_near) {
      using T = typename L::Wide;
      const auto given = Laws::template flow<T>(meeting, numbers);
      unroll<count>([&]<int I>() {
        if constexpr (L::width == 1) sums[I] += given[I];
        if constexpr (L::width > 1) by_lane[I] += select(is_near, given[I], T{});
      });
    });
    if constexpr (meeting_lanes > 1)
      unroll<count>([&]<int I>() { unroll<meeting_lanes>([&]<int J>() { sums[I] += lane(by_lane[I], J); }); });
    const ParticleElement<Real> own(flow.vicinity.view.particles, slot);
    const auto kept = Laws::template kept<double>(own, numbers);
    unroll<Laws::species>([&]<int S>() {
      const double amount = (own.field(S) - sums[2 * S]) * kept[S];
      flow.next.at(S, own.index()) = amount;
      if (sums[2 * S + 1] > 1 + 1e-9 || sets::is_not_finite(amount)) flow.status->events.overdrafts = 1;
    });
  }
};

// After the step, whose forces must see the amounts from before.
template <class Real>
struct AdoptAmounts {
  using Arguments = FlowArguments<Real>;

  template <class Laws>
  static void run(const Arguments& flow, const double* /*numbers*/, int id) {
    for (int species = 0; species < Laws::species; ++species)
      flow.vicinity.view.particles.store.user.at(species, id) = flow.next.at(species, id);
  }
};

}  // namespace sim::particles
