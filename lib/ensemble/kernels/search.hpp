#pragma once

#include "ensemble/kernels/path.hpp"
#include "ensemble/kernels/resolution.hpp"
#include "ensemble/kernels/screen.hpp"

namespace sim::ensemble {

// Finds the events of one system between two records, which may be the same one. It changes neither, so it can be run
// again once there is room for what it found.
template <class Model>
class Search {
 public:
  Search(const Record& before, const Record& after, const Rules& rules, const double* numbers)
      : before_(before),
        after_(after),
        rules_(rules),
        monitors_(rules.monitors),
        numbers_(numbers),
        duration_(after[field::time] - before[field::time]),
        is_opening_(after[field::look] == look::opening),
        screen_(monitors_, extent(0), duration_, Model::is_adaptive ? 0 : rules.dt_to_four_thirds,
                Model::is_adaptive ? 0 : rules.dt, Model::is_keplerian) {}

  // Returns how many there are, and keeps those that fit.
  SIM_OUT_OF_LINE int run(Event* events, int room) {
    events_ = events;
    room_ = room;
    count_ = 0;
    if (!Model::is_adaptive && duration_ > 0) each_close_pair([&](int i, int j) { check_resolution(i, j); });
    // The end of a step that went wrong says nothing about its middle.
    trusts_end_ = count_ == 0;
    if (duration_ > 0 || is_opening_) each_close_pair([&](int i, int j) { check_pair(i, j); });
    for (int body = 1; body < Model::bodies; ++body) {
      if (before_.has(body)) check_planet(body);
    }
    if (monitors_.has(cause::radial_velocity)) sample_star();
    if constexpr (Model::watches_crossings) check_crossings();
    if constexpr (Model::has_formulas) check_formulas();
    return count_;
  }

  [[nodiscard]] Path path(int body) const { return {before_, after_, body, rules_.constants, trusts_end_}; }

 private:
  [[nodiscard]] Extent<double> extent(int body) const {
    return read_extent(monitors_, body, [&](int which) { return before_[which]; });
  }

  [[nodiscard]] Sweep<double> sweep(int body) const { return screen_.sweep(before_.from_star(body), extent(body)); }

  [[nodiscard]] double clock(double time) const {
    return time < duration_ ? smaller(before_[field::time] + time, after_[field::time]) : after_[field::time];
  }

  [[nodiscard]] double piece_end(int piece, int pieces) const {
    return piece == pieces ? duration_ : duration_ * piece / pieces;
  }

  void add(int what, double when, int body, int other, double value) {
    if (count_ < room_) {
      events_[count_] = {
          0, when, value, static_cast<short>(what), static_cast<signed char>(body), static_cast<signed char>(other)};
    }
    ++count_;
  }

  template <class Visit>
  void each_close_pair(Visit visit) const {
    for (int j = 1; j < Model::bodies; ++j) {
      if (!before_.has(j)) continue;
      const Sweep<double> own = sweep(j);
      for (int i = 0; i < j; ++i) {
        if (before_.has(i) && (i == 0 ? screen_.may_meet_star(own, extent(j)) : screen_.may_meet(sweep(i), own)))
          visit(i, j);
      }
    }
  }

  // A pair that is still closing in is judged later, so that a monitor has the first word.
  SIM_OUT_OF_LINE void check_resolution(int i, int j) {
    double time = 0;
    Motion<double> relative = before_.motion(j) - before_.motion(i);
    if (recession(relative) < 0 && !(i == 0 && Model::is_keplerian)) {
      const PairPath forecast{{before_, after_, i, rules_.constants, false},
                              {before_, after_, j, rules_.constants, false}};
      time = forecast.closest(0, duration_);
      if (time == duration_ && recession(after_.motion(j) - after_.motion(i)) < 0) return;
      relative = forecast.at(time);
    }
    if (is_unresolved(before_, i, j, relative, rules_, Model::is_keplerian))
      add(cause::unresolved, clock(time), i, j, length(relative.position));
  }

  SIM_OUT_OF_LINE void check_pair(int i, int j) {
    const double touching = monitors_.has(cause::collision) ? before_.radius(i) + before_.radius(j) : 0;
    const double inner_limit = i == 0 ? monitors_.min_distance : 0;
    const double mass_ratio = (before_.mass(i) + before_.mass(j)) / (3 * before_.mass(0));
    const double hill = i == 0 || monitors_.hill_radii == 0 ? 0 : monitors_.hill_radii * ::cbrt(mass_ratio);
    if (touching + inner_limit + hill == 0) return;
    const PairPath pair{path(i), path(j)};
    if (hill > 0) find_entry(cause::close_encounter, pair, i, j, 0, hill / 2);
    if (touching > 0) find_entry(cause::collision, pair, i, j, touching, 0);
    if (inner_limit > 0) find_entry(cause::distance, pair, j, 0, inner_limit, 0);
  }

  // When the two come within `fixed`, plus `share` of the sum of their distances from the star.
  SIM_OUT_OF_LINE void find_entry(int what, const PairPath& pair, int body, int other, double fixed, double share) {
    const auto gap = [&](double time) {
      const Vec<double> a = pair.first.at(time).position;
      const Vec<double> b = pair.second.at(time).position;
      return length(b - a) - fixed - share * (length(a) + length(b));
    };
    if (gap(0) <= 0 && (is_opening_ || monitors_.actions[what] != Action::log))
      return add(what, clock(0), body, other, length(pair.at(0).position));
    const int pieces = larger(pair.first.pieces(), pair.second.pieces());
    for (int piece = 0; piece < pieces; ++piece) {
      const double low = piece_end(piece, pieces);
      const double high = piece_end(piece + 1, pieces);
      if (!(gap(low) > 0)) continue;
      const double closest = pair.closest(low, high);
      const double inside = gap(closest) <= 0 ? closest : high;
      if (gap(inside) <= 0)
        add(what, clock(find_crossing(gap, low, inside)), body, other, length(pair.at(closest).position));
    }
  }

  void check_planet(int body) {
    const bool ends_far = squared(after_.from_star(body).position) > before_.of(body, body_field::outer_limit);
    if (ends_far && monitors_.has(cause::ejection) && !before_.has_mark(body, mark::ejected) && is_unbound(body))
      find_exit(cause::ejection, body, monitors_.ejection_distance);
    if (monitors_.max_distance < never && !before_.has_mark(body, mark::distant) &&
        (ends_far || screen_.may_leave(sweep(body), extent(body))))
      find_exit(cause::distance, body, monitors_.max_distance);
    if (!monitors_.has(cause::transit) || duration_ == 0) return;
    const bool passes = sky_recession(before_.from_star(body)) < 0 && sky_recession(after_.from_star(body)) >= 0;
    if (passes || screen_.may_meet_star(sweep(body), extent(body))) find_transits(body);
  }

  // From all the others together: the star's own wobble can outrun a distant body.
  [[nodiscard]] SIM_OUT_OF_LINE bool is_unbound(int body) const {
    const SystemView<Record> view{after_, rules_.constants};
    const double total = view.total_mass();
    const Motion<double> relative =
        add_scaled({}, total / (total - after_.mass(body)), after_.motion(body) - view.barycentre());
    return Orbit<double>{relative, rules_.constants.g * total}.binding() <= 0;
  }

  // A body may go out and come back within one step. If it does not, this is the step's end.
  [[nodiscard]] SIM_OUT_OF_LINE double first_apocentre_past(const Path& own, double limit) const {
    const auto rising = [&](double time) { return recession(own.at(time)); };
    const int pieces = own.pieces();
    for (int piece = 0; piece < pieces; ++piece) {
      const double low = piece_end(piece, pieces);
      const double high = piece_end(piece + 1, pieces);
      if (!(rising(low) > 0 && rising(high) <= 0)) continue;
      const double time = find_crossing(rising, low, high);
      if (length(own.at(time).position) > limit) return time;
    }
    return duration_;
  }

  SIM_OUT_OF_LINE void find_exit(int what, int body, double limit) {
    const Path own = path(body);
    const auto gap = [&](double time) { return limit - length(own.at(time).position); };
    const bool starts_inside = gap(0) > 0;
    const double outside = starts_inside ? first_apocentre_past(own, limit) : duration_;
    if (!(gap(outside) < 0)) return;
    const double time = starts_inside ? find_crossing(gap, 0, outside) : duration_;
    add(what, clock(time), body, -1, length(own.at(time).position));
  }

  // The least separations on the sky, with the body in front. A star with no radius takes them all.
  SIM_OUT_OF_LINE void find_transits(int body) {
    const Path own = path(body);
    const auto closing = [&](double time) { return -sky_recession(own.at(time)); };
    const int pieces = own.pieces();
    for (int piece = 0; piece < pieces; ++piece) {
      const double low = piece_end(piece, pieces);
      const double high = piece_end(piece + 1, pieces);
      if (!(closing(low) > 0 && closing(high) <= 0)) continue;
      if (own.at(low).position.z <= 0 && own.at(high).position.z <= 0) continue;
      const double time = find_crossing(closing, low, high);
      const Vec<double> place = own.at(time).position;
      const double apart = length(Vec<double>{place.x, place.y, 0});
      if (place.z > 0 && (before_.radius(0) == 0 || apart < before_.radius(0) + before_.radius(body)))
        add(cause::transit, clock(time), body, 0, apart);
    }
  }

  // Relative to the barycentre, and positive away from the observer.
  SIM_OUT_OF_LINE void sample_star() {
    if (before_[field::next_sample] > after_[field::time]) return;
    const double total = SystemView<Record>{before_, rules_.constants}.total_mass();
    for (Int64 sample = monitors_.find_sample(before_[field::next_sample]);
         sample < monitors_.sample_count && monitors_.sample_times[sample] <= after_[field::time]; ++sample) {
      const double when = monitors_.sample_times[sample];
      double velocity = 0;
      for (int body = 1; body < Model::bodies; ++body) {
        if (before_.mass(body) > 0)
          velocity += before_.mass(body) / total * path(body).at(when - before_[field::time]).velocity.z;
      }
      add(cause::radial_velocity, when, 0, -1, velocity);
    }
  }

  SIM_OUT_OF_LINE void check_crossings() {
    if (!monitors_.has(cause::crossing)) return;
    SystemView<Record>{after_, rules_.constants}.compare_orbits<Model::bodies>([&](int i, int j, bool cross) {
      const bool is_known = (static_cast<UInt64>(after_.of(i, body_field::crossed)) >> j & 1) != 0;
      if (cross && !is_known) add(cause::crossing, clock(duration_), i, j, not_a_number());
    });
  }

  SIM_OUT_OF_LINE void check_formulas() {
    const double holding = Model::template formulas<double>(SystemView<Record>{after_, rules_.constants}, numbers_)[0];
    UInt64 fresh = static_cast<UInt64>(holding) & ~static_cast<UInt64>(after_[field::signature]);
    for (int monitor = cause::first_formula; fresh != 0; ++monitor, fresh >>= 1) {
      if ((fresh & 1) != 0 && monitors_.has(monitor))
        add(monitor, clock(duration_), monitors_.named[monitor][0], monitors_.named[monitor][1], not_a_number());
    }
  }

  Record before_;
  Record after_;
  const Rules& rules_;
  const Monitors& monitors_;
  const double* numbers_;
  double duration_;
  bool is_opening_;
  Screen<double, double> screen_;
  bool trusts_end_ = true;
  Event* events_ = nullptr;
  int room_ = 0;
  int count_ = 0;
};

}  // namespace sim::ensemble
