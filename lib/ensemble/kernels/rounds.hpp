#pragma once

#include "ensemble/kernels/edited_system.hpp"
#include "ensemble/kernels/integration.hpp"

// With fixed steps, a team runs the users' kernels itself between its stints, so its systems stay in the cache and the
// host has no part in it. `Model::Kernel<K>` is the `Code` of each.
namespace sim::ensemble {

// Lanes may hold any systems, so each draws for itself.
template <class Real>
struct SystemDraws {
  Array<UInt32, 2> key;
  Real ids;
  Int64 step;

  [[nodiscard]] Real uniform(int site, Real turn) const {
    return per_lane([&](double id, double own) { return of(id).uniform(site, own); }, ids, turn);
  }
  [[nodiscard]] Real normal(int site, Real turn) const {
    return per_lane([&](double id, double own) { return of(id).normal(site, own); }, ids, turn);
  }

 private:
  [[nodiscard]] Draws<double> of(double id) const { return {key, static_cast<Int64>(id), step}; }
};

// Runs the kernels that follow one step.
template <class Model, class Block, class Access, class Real>
inline void edit_systems(Access access, const AdvanceArguments& arguments, const double* monitors_numbers,
                         MaskOf<Real> is_due, Int64 step) {
  const AgendaView& agenda = arguments.agenda;
  const Sheet& records = arguments.sheets.records;
  const Int64 round = (step - agenda.first_step - 1) / agenda.stride;
  const double* next_numbers = agenda.numbers + round * agenda.numbers_apart;
  unroll<Model::kernels>([&]<int K>() {
    using Code = typename Model::template Kernel<K>;
    const double* numbers = next_numbers;
    next_numbers += Code::number_count;
    if (Model::kernels > 1 && step % agenda.kernels[K].every != 0) return;
    EditedSystem<HeldRecords<Access, Real, Model::bodies>> systems(access, records, arguments.rules.constants,
                                                                   arguments.layout);
    const auto refuse = [&](int i, int result) {
      const auto id = static_cast<Int64>(lane(systems.read(field::id), i));
      Block::atomic_max(agenda.faults + round * Model::kernels + K, sets::Fault::report(id, result));
      Block::atomic_max(&arguments.tally->faults, 1);
    };
    SystemDraws<Real> draws{agenda.kernels[K].key, systems.read(field::id), step};
    sets::apply_changes<Code, Real>(sets::propose_changes<Code, Real>(systems, numbers, is_due, draws, refuse),
                                    systems);
    if (const auto wants = systems.template wants_look<Model>(monitors_numbers); any(wants))
      access.write(records, field::look, splat<Real>(look::edited), wants);
  });
  access.write(records, field::last_round, splat<Real>(step), is_due);
}

// For those of the team's systems that are `ready` and have come to a round.
template <class Model, class Block, class Team>
inline void take_round(const Team& team, const AdvanceArguments& arguments, const double* numbers,
                       MaskOf<typename Team::Real> is_ready) {
  using Real = typename Team::Real;
  const AgendaView& agenda = arguments.agenda;
  const auto read = [&](int which) { return team.read(arguments.sheets.records, which); };
  const Real step = agenda.step_at_origin + arguments.rules.tick_at(read(field::time));
  const auto is_due = is_ready && step > read(field::last_round) && step > static_cast<double>(agenda.first_step) &&
                      step <= static_cast<double>(agenda.last_step) &&
                      agenda.steps_to_round(step) == static_cast<double>(agenda.stride);
  if (!team.any(is_due)) return;
  if constexpr (Vectorised<Real>) {
    // Lanes are in step, unless they have been regrouped between launches.
    for (auto waiting = is_due; any(waiting);) {
      int first = 0;
      while (lane(waiting, first) == 0) ++first;
      const double own = lane(step, first);
      edit_systems<Model, Block, const Team&, Real>(team, arguments, numbers, waiting && step == own,
                                                    static_cast<Int64>(own));
      waiting = waiting && step != own;
    }
  } else {
    team.each_system(is_due, [&](Int64 system) {
      edit_systems<Model, Block, RowAccess, double>({system}, arguments, numbers, true, static_cast<Int64>(step));
    });
  }
  const auto is_changed = is_due && read(field::needs_start) != 0;
  if (!team.any(is_changed)) return;
  Integration<Team, Model>(team, arguments).start(is_changed);
  team.synchronise();
  if (team.leads) team.write(arguments.sheets.records, field::needs_start, Real{}, is_changed);
  team.synchronise();
}

}  // namespace sim::ensemble
