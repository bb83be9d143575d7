#pragma once

#include "ensemble/kernels/inspector.hpp"
#include "ensemble/kernels/lookout.hpp"
#include "ensemble/kernels/rounds.hpp"

namespace sim::ensemble {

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
        lookout_(team, arguments, state_),
        time_(read(field::time)) {
    state_.load();
    const Real steps = read(field::steps);
    const Real to_audit = steps_between_audits * (1 + whole(steps / steps_between_audits)) - steps;
    steps_left_ = minimum(to_audit, rules_.step_budget - steps);
    if constexpr (!Model::is_adaptive) first_tick_ = rules_.tick_at(time_);
    if constexpr (has_signature) signature_ = read(field::signature);
    if constexpr (Model::has_megno) megno_ = {read(field::megno_growth), read(field::megno_sum), tangent_squared()};
  }

  // Returns the turns that it took, from 1 to `most`.
  int run(int most, Foresight& foresight) {
    const Real ticks_left = rules_.tick_at(arguments_.target) - first_tick_;
    Real allowed = Model::is_adaptive ? steps_left_ : minimum(steps_left_, ticks_left);
    if constexpr (Model::kernels > 0)
      allowed = minimum(allowed, arguments_.agenda.steps_to_round(arguments_.agenda.step_at_origin + first_tick_));
    const auto is_due = [&] {
      return active_ && (taken_ >= allowed || (Model::is_adaptive ? time_ >= arguments_.target : Mask{}));
    };
    Mask watched{};
    Mask alarm{};
    int turn = 0;
    for (int calm = 0;;) {
      if constexpr (Model::is_adaptive) {
        alarm = plan_step();
      } else {
        alarm = calm > 0 ? Mask{} : lookout_.look_ahead(state_, now(), active_, foresight, calm);
      }
      // Not ||, here or in plan_step: the threads of a crew must all come to the same barriers.
      if constexpr (has_signature) alarm |= signature() != signature_;
      alarm = alarm && active_;
      if (turn == 0) {
        watched = alarm;
        if (team_.any(alarm)) most = 1;
      } else if (turn == most || team_.any(alarm || is_due())) {
        break;
      }
      // In a loop of their own, calm steps do not spill the registers that the screen would.
      do {
        take_step();
        ++turn;
        --calm;
      } while (!Model::is_adaptive && !has_signature && calm > 0 && turn < most && !team_.any(is_due()));
    }
    if constexpr (!Model::is_adaptive) time_ = select(taken_ == ticks_left, splat<Real>(arguments_.target), now());
    store(team_.anywhere(watched), team_.anywhere(alarm) || taken_ >= steps_left_);
    return turn;
  }

 private:
  using State = Integration<Team, Model>;
  static constexpr bool has_signature = Model::has_formulas || Model::watches_crossings;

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
    [[nodiscard]] Real mass(int body) const { return stint->read(field_of(body, body_field::mass)); }
    [[nodiscard]] Real radius(int body) const { return stint->read(field_of(body, body_field::radius)); }
    Real operator[](int which) const {
      return which == field::time ? stint->now() : which == field::megno_sum ? stint->megno_.sum : stint->read(which);
    }
  };

  [[nodiscard]] Real read(int which) const { return team_.read(arguments_.sheets.records, which); }
  [[nodiscard]] Real now() const {
    return Model::is_adaptive ? time_ : rules_.origin + (first_tick_ + taken_) * rules_.dt;
  }

  [[nodiscard]] Real signature() const {
    const typename State::Inertial all = state_.inertial(now());
    const auto own = map_own(team_, [&](int k) { return plain(all.members[k]); });
    const auto& shared = team_.share(own);
    SystemView<Live> view{{this}, rules_.constants};
    view.source.motions[0] = plain(all.star);
    team_.each_member([&](int i) { view.source.motions[i + State::Forces::first_body] = shared[i]; });
    return signature_of<Model>(view, numbers_);
  }

  // Chooses an adaptive step, and says whether to watch it. One that passes the target is watched for the sake of the
  // state before it, from which the system is shown at the target.
  Mask plan_step() {
    wanted_step_ = minimum(state_.method.next_step(state_.gravity), splat<Real>(rules_.duration));
    step_end_ = time_ + wanted_step_;
    if (arguments_.lands) step_end_ = minimum(step_end_, splat<Real>(arguments_.target));
    Mask alarm = step_end_ > arguments_.target || has_collapsed(wanted_step_, time_);
    if (arguments_.looks_ahead) alarm |= lookout_.may_hold_event(state_, time_, step_end_ - time_, 0, 0);
    return alarm;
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
      const Real middle = 0.5 * (start + now());
      const Real gain = 0.5 * middle * per_lane([](double v) { return ::log(v); }, next / megno_.tangent_squared);
      megno_.sum += select(now() > start, (2 * megno_.growth + gain) * (now() - start) / middle, Real{});
      megno_.growth += gain;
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
  Lookout<Team, Model> lookout_;
  Real time_;  // of a fixed-step method, only at the ends of the stint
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
  if constexpr (Model::kernels > 0)
    foresight.most_steps = smaller<Int64>(foresight.most_steps, arguments.agenda.stride);
  for (int turns = arguments.turns;;) {
    team.synchronise();
    team.each_system(is_running() && read(field::look) + read(field::needs_start) != 0,
                     [&](Int64 system) { attend<Model, Block>(arguments, numbers, system); });
    if constexpr (Model::kernels > 0) {
      // The inspector then has its turn, if a change has called for it.
      const auto is_ready = is_running() && read(field::look) == 0;
      take_round<Model, Block>(team, arguments, numbers, is_ready);
      if (team.any(is_ready && read(field::look) != 0)) continue;
    }
    const auto active = is_running() && read(field::look) == 0 && read(field::time) < arguments.target;
    if (turns == 0 || !team.any(active)) return;
    turns -= Stint<Team, Model>(team, arguments, numbers, active).run(turns, foresight);
  }
}

}  // namespace sim::ensemble
