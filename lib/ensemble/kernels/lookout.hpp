#pragma once

#include "ensemble/kernels/integration.hpp"
#include "ensemble/kernels/orbit_screen.hpp"

namespace sim::ensemble {

// How many fixed steps a screen is asked to clear at once. It grows while all is calm.
struct Foresight {
  int steps = 1;
  double pull = 1;  // steps^(4/3)
  int patience = 0;
  int most_steps = 32;

  void shorten() {
    steps /= 2;
    pull *= 1 / doubling;
    patience = 32;
  }

  void reward() {
    if (patience > 0) {
      --patience;
    } else if (2 * steps <= most_steps) {
      steps *= 2;
      pull *= doubling;
    }
  }

 private:
  static constexpr double doubling = 2.5198420997897464;
};

// Runs the screens on a team's systems. Each thread's answer is for its own part of a system.
template <class Team, class Model>
class Lookout {
 public:
  using Real = typename Team::Real;
  using Mask = MaskOf<Real>;
  using State = Integration<Team, Model>;

  Lookout(const Team& team, const AdvanceArguments& arguments, const State& state)
      : rules_(arguments.rules), next_sample_(team.read(arguments.sheets.records, field::next_sample)) {
    const auto extent = [&](int body) {
      return read_extent(rules_.monitors, body, [&](int which) { return team.read(arguments.sheets.records, which); });
    };
    star_ = extent(0);
    team.each([&](int k) { extents_[k] = extent(state.gravity.body(k)); });
  }

  template <class Time>
  [[nodiscard]] Mask may_hold_event(const State& state, Real now, Time horizon, double pull, double dt) const {
    const Team& team = state.gravity.team;
    const Screen<Real, Time> screen(rules_.monitors, star_, horizon, pull, dt, Model::is_keplerian);
    const auto relative = state.method.from_star(state.gravity);
    const auto sweeps = map_own(team, [&](int k) { return screen.sweep(plain(relative[k]), extents_[k]); });
    Mask alarm = may_hold_sample(now, horizon);
    team.each([&](int k) {
      if (state.gravity.body(k) == 0) return;
      alarm |= screen.may_meet_star(sweeps[k], extents_[k]);
      alarm |= screen.may_leave(sweeps[k], extents_[k]);
      if constexpr (Model::watches_transits) alarm |= screen.may_transit(sweeps[k]);
    });
    team.template visit_pairs<1 - State::Forces::first_body>(
        sweeps, [&](const Sweep<Real>& a, const Sweep<Real>& b) { alarm |= screen.may_meet(a, b); });
    return alarm;
  }

  // For a fixed step. Sets `calm` to the number of steps that the answer holds for.
  Mask look_ahead(const State& state, Real now, Mask active, Foresight& foresight, int& calm) const {
    const Team& team = state.gravity.team;
    for (;; foresight.shorten()) {
      calm = foresight.steps;
      const double horizon = calm * rules_.dt;
      Mask alarm;
      if constexpr (screens_orbits) {
        alarm = calm > 1 ? may_stray(state, horizon) || may_hold_sample(now, horizon)
                         : may_hold_event(state, now, horizon, rules_.dt_to_four_thirds, rules_.dt);
      } else {
        alarm = may_hold_event(state, now, horizon, foresight.pull * rules_.dt_to_four_thirds, rules_.dt);
      }
      if (calm > 1 && team.any(alarm && active)) continue;
      foresight.reward();
      return alarm;
    }
  }

 private:
  static constexpr bool screens_orbits =
      Model::is_keplerian && !Model::watches_transits && !State::Forces::has_corrections;

  template <class Time>
  [[nodiscard]] Mask may_hold_sample(Real now, Time horizon) const {
    return fused(horizon, 1.001, now) >= next_sample_;
  }

  [[nodiscard]] Mask may_stray(const State& state, double horizon) const {
    const auto& gravity = state.gravity;
    const Team& team = gravity.team;
    const OrbitScreen<Real> screen(rules_, star_, gravity.star.star_mass, gravity.members_mass(), horizon);
    const auto relative = state.method.from_star(gravity);
    auto shells = map_own(team, [&](int k) { return screen.shell(plain(relative[k]), extents_[k], gravity.mass[k]); });

    using Crowding = typename OrbitScreen<Real>::Crowding;
    const auto source = [&](int k) {
      return typename Crowding::Source{shells[k].inner, shells[k].outer, shells[k].mass};
    };
    auto crowds = map_own(team, [](int) { return typename Crowding::Sum{Real{}, Real{}}; });
    team.template interact<Crowding>(map_own(team, source), crowds);
    const auto own_tugs = map_own(team, [&](int k) { return screen.tug(shells[k]); });
    const auto& tugs = team.share(own_tugs);
    Real all_tugs{};
    team.each_member([&](int i) { all_tugs += tugs[i]; });

    Mask alarm{};
    team.each([&](int k) {
      alarm |= !screen.stays_put(shells[k], crowds[k], all_tugs);
      alarm |= !screen.is_clear_of_star(shells[k], extents_[k]);
    });
    team.template visit_pairs<0>(shells, [&](const auto& a, const auto& b) { alarm |= !screen.are_apart(a, b); });
    return alarm;
  }

  const Rules& rules_;
  Real next_sample_;
  Extent<Real> star_;
  Array<Extent<Real>, Team::owned> extents_;
};

}  // namespace sim::ensemble
