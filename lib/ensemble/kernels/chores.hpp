#pragma once

#include "ensemble/kernels/resolution.hpp"

// The kernels that go over all systems between launches that step. None depends on the scenario.
namespace sim::ensemble {

struct ChoreArguments {
  Sheets sheets;
  Sheet shown;
  Layout layout;
  Int64 systems;
  Int64* list;
  Tally* tally;
  double time;
  double closing_round;  // the step at `time` if kernels follow it, or 0. After a resume, a system may owe only those.
  Constants old_constants;
  double next_sample;
  bool has_fixed_step;
  bool is_keplerian;
  Rules rules;

  [[nodiscard]] Record record(const Sheet& sheet, Int64 system) const { return {sheet.row(system), layout.bodies}; }
};

template <class Chore>
struct ForEachSystem {
  using Arguments = ChoreArguments;
  using Numbers = double;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& /*numbers*/) {
    block.for_each_run(arguments.systems, [&](Int64 first, Int64 end) {
      for (Int64 system = first; system < end; ++system)
        Chore::run(arguments, arguments.record(arguments.sheets.records, system), system);
    });
  }
};

// Lists the systems that have more to do before `time`, and counts the steps of all. Tiles stay together, but their
// order is left to chance, since no result depends on it.
struct ListWork {
  using Arguments = ChoreArguments;
  using Numbers = double;

  template <class Block>
  static void run(const Block& block, const Arguments& arguments, const Numbers& /*numbers*/) {
    block.for_each_run(divide_up<Int64>(arguments.systems, Sheet::tile), [&](Int64 first_tile, Int64 end_tile) {
      for (Int64 tile = first_tile; tile < end_tile; ++tile) {
        const Int64 first = tile * Sheet::tile;
        const auto size = static_cast<int>(smaller<Int64>(Sheet::tile, arguments.systems - first));
        Array<bool, Sheet::tile> has_work;
        UInt64 count = 0;
        double steps = 0;
        // With no branch, the loads for all of a tile are under way at once.
        unroll<Sheet::tile>([&]<int I>() {
          const Record record = arguments.record(arguments.sheets.records, first + smaller(I, size - 1));
          bool is_waiting = record[field::time] < arguments.time;
          is_waiting |= record[field::look] != look::none;
          is_waiting |= record[field::last_round] < arguments.closing_round;
          is_waiting &= record.is_running();
          has_work[I] = I < size && is_waiting;
          count += has_work[I];
          steps += record[field::steps] * (I < size);
        });
        Block::atomic_add(&arguments.tally->steps, static_cast<UInt64>(steps));
        Int64* place = arguments.list + Block::atomic_add(&arguments.tally->listed, count);
        unroll<Sheet::tile>([&]<int I>() {
          if (has_work[I]) *place++ = first + I;
        });
      }
    });
  }
};

// An adaptive method passes the time that it is asked for, so that asking changes nothing. This copies the last state
// that is not past it, and the copy is then stepped on to land there.
struct CopyToShow {
  static void run(const ChoreArguments& arguments, const Record& record, Int64 system) {
    const Record shown = arguments.record(arguments.shown, system);
    const Sheet& before = arguments.sheets.before;
    shown.copy_from(record, arguments.shown.fields);
    if (record[field::time] > arguments.time) shown.copy_from(arguments.record(before, system), before.fields);
    shown[field::needs_start] = 1;
    for (int i = 0; i < arguments.layout.monitors; ++i) {
      const int fired = arguments.layout.fired(cause::first_monitor + i);
      shown[fired] = record[fired] <= arguments.time ? record[fired] : never;
    }
  }
};

// Where the run or its rules end, so does the copy's step, and the monitors must have their look at it.
struct EndStep {
  static void run(const ChoreArguments& arguments, const Record& record, Int64 system) {
    const Record shown = arguments.record(arguments.shown, system);
    if (!shown.is_running()) return;
    const bool has_passed = record[field::time] > shown[field::time];
    recall_events(shown, record, has_passed ? arguments.record(arguments.sheets.before, system) : record,
                  arguments.layout);
    shown[field::next_sample] = never;
    if (shown[field::look] == look::none) shown[field::look] = look::instant;
  }
};

// Takes up new rules.
struct Reopen {
  static void run(const ChoreArguments& arguments, const Record& record, Int64 /*system*/) {
    const double error = record[field::steps] > 0 ? energy_drift(record, arguments.old_constants) : 0;
    rebase_energy(record, arguments.rules.constants, error);
    record[field::look] = look::opening;
    record[field::needs_start] = 1;
    record[field::next_step] = never;
    record[field::next_sample] = arguments.next_sample;
  }
};

// The checks that a system would have met later, had it gone on.
struct Close {
  static void run(const ChoreArguments& arguments, const Record& record, Int64 /*system*/) {
    if (!record.is_running() || record[field::steps] == 0) return;
    const Rules& rules = arguments.rules;
    const double error = absolute(energy_drift(record, rules.constants));
    if (!(error <= rules.energy_limit)) record[field::status] = error < never ? cause::energy_limit : cause::not_finite;
    if (!arguments.has_fixed_step) return;
    for (int j = 1; j < record.bodies; ++j) {
      for (int i = 0; i < j; ++i) {
        if (record.has(i) && record.has(j) &&
            is_unresolved(record, i, j, record.motion(j) - record.motion(i), rules, arguments.is_keplerian))
          record[field::status] = cause::unresolved;
      }
    }
  }
};

}  // namespace sim::ensemble
