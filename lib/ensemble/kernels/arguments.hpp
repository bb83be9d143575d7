#pragma once

#include "ensemble/kernels/record.hpp"

// What the host tells the ensemble's kernels.
namespace sim::ensemble {

struct Constants {
  double g;
  double inverse_c_squared;
  double j2;
  double j2_radius;  // 0 for the star's own

  bool operator==(const Constants&) const = default;

  // J2 R^2
  template <class Real>
  [[nodiscard]] Real oblateness(Real star_radius) const {
    const Real radius = j2_radius > 0 ? splat<Real>(j2_radius) : star_radius;
    return j2 * radius * radius;
  }
};

enum class Action : UInt8 { off, log, stop, merge };

struct Monitors {
  double ejection_distance;
  double max_distance;
  double min_distance;
  double hill_radii;
  const double* sample_times;  // rising
  Int64 sample_count;
  Array<Action, cause::limit> actions;
  // For a formula, the first two bodies that it names, or -1.
  Array<Array<signed char, 2>, cause::limit> named;

  [[nodiscard]] bool has(int monitor) const { return actions[monitor] != Action::off; }

  // The first sample at this time or later.
  [[nodiscard]] Int64 find_sample(double time) const {
    Int64 low = 0;
    for (Int64 high = sample_count; low < high;) {
      const Int64 middle = (low + high) / 2;
      sample_times[middle] < time ? low = middle + 1 : high = middle;
    }
    return low;
  }
};

// The coefficients of an implicit Runge-Kutta method for second-order equations.
struct Collocation {
  static constexpr int most_stages = 7;
  using Row = Array<double, most_stages>;

  Row nodes;
  // The weights of the stages' accelerations at each node, and in the row after those, at the step's end.
  Array<Row, most_stages + 1> position;
  Array<Row, most_stages + 1> velocity;
  Array<Row, most_stages> forecast;  // what it gives is the method's own affair
};

struct Rules {
  Constants constants;
  Monitors monitors;
  double dt;
  double dt_to_four_thirds;
  double origin;  // the time from which steps of dt count
  double tolerance;
  double step_factor;  // an adaptive step, in units of the shortest time scale
  double duration;     // of the whole run
  double energy_limit;
  double step_budget;
  Collocation collocation;

  // How many steps of dt have led to a time.
  template <class Real>
  [[nodiscard]] Real tick_at(Real time) const {
    return whole((time - origin) / dt + 0.5);
  }
};

// Each system checks its energy and its budget once in this many of its own steps.
constexpr int steps_between_audits = 512;

// Whether a step is too short for the clock to count.
template <class Real>
inline auto has_collapsed(Real step, Real time) {
  return !(step > 0x1p-49 * time);
}

struct Event {
  Int64 system;
  double time;
  double value;
  short cause;  // none for one that was overtaken by another
  signed char body;
  signed char other;
};

struct Tally {
  UInt64 listed;
  UInt64 steps;
  UInt64 events_claimed;  // passes the buffer's capacity once that is full
  UInt64 events;
  UInt64 faults;  // 1 if a kernel has had one
};

struct Sheets {
  Sheet records;
  Sheet before;  // each record, but for its inputs, as it was before the last step that was watched
  Sheet work;    // the integrator's own state
};

// The users' kernels, over some steps. A round of them comes after each step that is a multiple of `stride`.
struct AgendaView {
  struct Entry {
    Int64 every;
    Array<UInt32, 2> key;
  };

  const Entry* kernels = nullptr;
  const double* numbers = nullptr;  // by round, and then by kernel
  Int64 numbers_apart = 0;
  UInt64* faults = nullptr;  // likewise
  Int64 stride = 1;
  Int64 first_step = 0;  // its own round is past
  Int64 last_step = 0;
  double step_at_origin = 0;

  // From 1 to `stride`.
  template <class Real>
  [[nodiscard]] Real steps_to_round(Real step) const {
    const auto apart = static_cast<double>(stride);
    return stride == 1 ? splat<Real>(1) : apart * (1 + whole(step / apart)) - step;
  }
};

struct AdvanceArguments {
  Sheets sheets;
  Layout layout;
  const Int64* list;
  Int64 count;
  Tally* tally;
  Event* events;
  UInt64 event_capacity;
  double target;
  int turns;         // the most steps that this launch takes
  bool lands;        // an adaptive method cuts its last step short, where otherwise it passes the target
  bool looks_ahead;  // something could happen within a step
  Rules rules;
  AgendaView agenda;
};

}  // namespace sim::ensemble
