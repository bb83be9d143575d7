#pragma once

#include "ensemble/kernels/inspector.hpp"
#include "ensemble/kernels/integration.hpp"

namespace sim::ensemble {

// How many fixed steps one use of the screen covers. It grows while all is calm.
struct Foresight {
  int steps = 1;
  double pull = 1;  // steps^(4/3)
  int patience = 0;

  void shorten() {
    steps /= 2;
    pull *= 1 / doubling;
    patience = 32;
  }

  void reward() {
    constexpr int most_steps = 16;
    if (patience > 0) {
      --patience;
    } else if (steps < most_steps) {
      steps *= 2;
      pull *= doubling;
    }
  }

 private:
  static constexpr double doubling = 2.5198420997897464;
};

// A run of steps that touches no memory. It ends when any of the systems that go together needs the inspector. A step
// that may hold an event is a stint of its own, so the record in memory is the state before it.
template <class Team, class Model>
class Stint {
 public:
  using Real = typename Team::Real;
  using Mask = MaskOf<Real>;

  Stint(const Team& team, const AdvanceArguments& arguments, const double* numbers, Mask active)
      : team_(team),
        arguments_(arguments),
        rules_(arguments.rules),
        numbers_(numbers),
        active_(active),
        state_(team, arguments),
        time_(read(field::time)),
        next_sample_(read(field::next_sample)) {
    state_.load();
    const auto extent = [&](int body) {
      return read_extent(rules_.monitors, body, [&](int which) { return read(which); });
    };
    star_ = extent(0);
    team_.each([&](int k) { extents_[k] = extent(state_.gravity.body(k)); });

    const Real steps = read(field::steps);
    const Real to_audit = steps_between_audits * (1 + whole(steps / steps_between_audits)) - steps;
    steps_left_ = minimum(to_audit, rules_.step_budget - steps);
    if constexpr (!Model::is_adaptive) first_tick_ = whole(time_ / rules_.dt + 0.5);
    if constexpr (Model::has_formulas || Model::watches_crossings) signature_ = read(field::signature);
    if constexpr (Model::has_megno) megno_ = {read(field::megno_growth), read(field::megno_sum), tangent_squared()};
  }

  // Returns the turns that it took, from 1 to `most`.
  int run(int most, Foresight& foresight) {
    const Real ticks_left = ::floor(arguments_.target / rules_.dt + 0.5) - first_tick_;
    const Real allowed = Model::is_adaptive ? steps_left_ : minimum(steps_left_, ticks_left);
    Mask watched{};
    Mask alarm{};
    int turn = 0;
    for (int calm = 0;; ++turn, --calm) {
      if constexpr (Model::is_adaptive) {
        alarm = plan_step();
      } else {
        alarm = Mask{};
        if (__builtin_expect(calm == 0, Model::is_keplerian)) alarm = look_ahead(foresight, calm);
      }
      if constexpr (Model::has_formulas || Model::watches_crossings) alarm = alarm || signature() != signature_;
      alarm = alarm && active_;
      const Mask is_due = taken_ >= allowed || (Model::is_adaptive ? time_ >= arguments_.target : Mask{});
      if (turn == 0) {
        watched = alarm;
        if (team_.any(alarm)) most = 1;
      } else if (turn == most || team_.any(alarm || (active_ && is_due))) {
        break;
      }
      take_step();
    }
    if constexpr (!Model::is_adaptive) time_ = select(taken_ == ticks_left, splat<Real>(arguments_.target), now());
    store(team_.anywhere(watched), team_.anywhere(alarm) || taken_ >= steps_left_);
    return turn;
  }

 private:
  using State = Integration<Team, Model>;

  // Cincotta, Giordano and Simo (2003): the mean over time of (2/t) times the integral of t d(log of the tangent's
  // length).
  struct Megno {
    Real growth;
    Real sum;
    Real tangent_squared;
  };

  // The system as its record would show it now.
  struct Live {
    using Real = typename Team::Real;
    static constexpr int bodies = Model::bodies;

    const Stint* stint;
    Array<Motion<Real>, bodies> motions;

    [[nodiscard]] Motion<Real> motion(int body) const { return motions[body]; }
    Real operator[](int which) const {
      return which == field::time ? stint->now() : which == field::megno_sum ? stint->megno_.sum : stint->read(which);
    }
  };

  static Real whole(Real value) {
    return per_lane([](double v) { return ::floor(v); }, value);
  }

  [[nodiscard]] Real read(int which) const { return team_.read(arguments_.sheets.records, which); }
  [[nodiscard]] Real now() const { return Model::is_adaptive ? time_ : (first_tick_ + taken_) * rules_.dt; }

  [[nodiscard]] Real signature() const {
    const typename State::Inertial all = state_.inertial(now());
    const auto own = map_own(team_, [&](int k) { return plain(all.members[k]); });
    const auto& shared = team_.share(own);
    SystemView<Live> view{{this}, rules_.constants};
    view.source.motions[0] = plain(all.star);
    team_.each_member([&](int i) { view.source.motions[i + State::Forces::first_body] = shared[i]; });
    return signature_of<Model>(view, numbers_);
  }

  // Each thread's answer is for its own part of the system.
  template <class Time>
  [[nodiscard]] Mask may_hold_event(Time horizon, double pull, double dt) const {
    const Screen<Real, Time> screen(rules_.monitors, star_, horizon, pull, dt, Model::is_keplerian);
    const auto relative = state_.method.from_star(state_.gravity);
    const auto sweeps = map_own(team_, [&](int k) { return screen.sweep(plain(relative[k]), extents_[k]); });
    Mask alarm = fused(horizon, 1.001, now()) >= next_sample_;
    team_.each([&](int k) {
      if (state_.gravity.body(k) == 0) return;
      alarm |= screen.may_meet_star(sweeps[k], extents_[k]) | screen.may_leave(sweeps[k], extents_[k]);
      if constexpr (Model::watches_transits) alarm |= screen.may_transit(sweeps[k]);
    });
    team_.template visit_pairs<1 - State::Forces::first_body>(
        sweeps, [&](const Sweep<Real>& a, const Sweep<Real>& b) { alarm |= screen.may_meet(a, b); });
    return alarm;
  }

  // Sets `calm` to the number of steps that the answer holds for.
  Mask look_ahead(Foresight& foresight, int& calm) const {
    for (;; foresight.shorten()) {
      calm = foresight.steps;
      const Mask alarm = may_hold_event(calm * rules_.dt, foresight.pull * rules_.dt_to_four_thirds, rules_.dt);
      if (calm > 1 && team_.any(alarm && active_)) continue;
      foresight.reward();
      return alarm;
    }
  }

  // Chooses an adaptive step, and says whether to watch it. One that passes the target is watched for the sake of the
  // state before it, from which the system is shown at the target.
  Mask plan_step() {
    wanted_step_ = minimum(state_.method.next_step(state_.gravity), splat<Real>(rules_.duration));
    step_end_ = time_ + wanted_step_;
    if (arguments_.lands) step_end_ = minimum(step_end_, splat<Real>(arguments_.target));
    const Mask alarm = step_end_ > arguments_.target || has_collapsed(wanted_step_, time_);
    return arguments_.looks_ahead ? alarm || may_hold_event(step_end_ - time_, 0, 0) : alarm;
  }

  void take_step() {
    [[maybe_unused]] const Real start = now();
    if constexpr (Model::is_adaptive) {
      // The step is one that the clock can add exactly.
      const Mask stands = state_.method.step(state_.gravity, step_end_ - time_, active_);
      time_ = select(stands, step_end_, time_);
      taken_ = select(stands, taken_ + 1, taken_);
    } else {
      state_.method.step(state_.gravity, rules_.dt, active_);
      taken_ += 1;
    }
    if constexpr (Model::has_megno) {
      const Real next = tangent_squared();
      megno_.growth +=
          0.25 * (start + now()) * per_lane([](double v) { return ::log(v); }, next / megno_.tangent_squared);
      megno_.sum += select(now() > start, 2 * megno_.growth * (now() - start) / now(), Real{});
      megno_.tangent_squared = next;
    }
  }

  [[nodiscard]] Real tangent_squared() const {
    const auto relative = state_.method.from_star(state_.gravity);
    const auto own = map_own(team_, [&](int k) {
      return squared(slopes_of(relative[k].position)) + squared(slopes_of(relative[k].velocity));
    });
    const auto& parts = team_.share(own);
    Real sum = splat<Real>(1e-300);
    team_.each_member([&](int i) { sum += parts[i]; });
    return sum;
  }

  void store(Mask watched, Mask wants_look) const {
    const Sheets& sheets = arguments_.sheets;
    team_.each_system(watched, [&](Int64 system) {
      Record{sheets.before.row(system)}.copy_from({sheets.records.row(system)}, sheets.before.fields);
    });
    state_.save(active_);
    state_.publish(now(), active_);
    if (!team_.leads) return;
    const auto write = [&](int which, Real value) { team_.write(sheets.records, which, value, active_); };
    write(field::time, time_);
    write(field::steps, read(field::steps) + taken_);
    write(field::look,
          select(watched, splat<Real>(look::step), select(wants_look, splat<Real>(look::instant), Real{})));
    if constexpr (Model::is_adaptive) write(field::next_step, wanted_step_);
    if constexpr (Model::has_megno) {
      write(field::megno_growth, megno_.growth);
      write(field::megno_sum, megno_.sum);
    }
  }

  const Team& team_;
  const AdvanceArguments& arguments_;
  const Rules& rules_;
  const double* numbers_;
  Mask active_;
  State state_;
  Extent<Real> star_;
  Array<Extent<Real>, Team::owned> extents_;
  Real time_;  // of a fixed-step method, only at the ends of the stint
  Real next_sample_;
  Real first_tick_{};
  Real taken_{};
  Real steps_left_;  // before an audit
  Real wanted_step_{};
  Real step_end_{};
  Real signature_{};
  Megno megno_{};
};

// Does whatever one system is waiting for.
template <class Model, class Block>
SIM_OUT_OF_LINE void attend(const AdvanceArguments& arguments, const double* numbers, Int64 system) {
  const Record record{arguments.sheets.records.row(system), Model::bodies};
  if (record[field::look] != look::none) Inspector<Model, Block>(arguments, numbers, system).run();
  if (record[field::needs_start] == 0 || record[field::look] != look::none) return;
  const LoneThread<Model::members> thread{{}, {system}};
  Integration<LoneThread<Model::members>, Model>(thread, arguments).start(true);
  record[field::needs_start] = 0;
}

// Takes a team's systems towards the target, for one launch.
template <class Model, class Block, class Team>
inline void advance(const Team& team, const AdvanceArguments& arguments, const double* numbers) {
  const auto read = [&](int which) { return team.read(arguments.sheets.records, which); };
  const auto is_running = [&] { return team.is_real() && read(field::status) == 0; };
  Foresight foresight;
  for (int turns = arguments.turns;;) {
    team.synchronise();
    team.each_system(is_running() && read(field::look) + read(field::needs_start) != 0,
                     [&](Int64 system) { attend<Model, Block>(arguments, numbers, system); });
    const auto active = is_running() && read(field::look) == 0 && read(field::time) < arguments.target;
    if (turns == 0 || !team.any(active)) return;
    turns -= Stint<Team, Model>(team, arguments, numbers, active).run(turns, foresight);
  }
}

}  // namespace sim::ensemble
