#pragma once

#include "ensemble/kernels/kepler.hpp"
#include "ensemble/kernels/system_element.hpp"

namespace sim::ensemble {

// Where a body is, relative to the star, at any time within one step: on the Kepler orbit that it started on, plus a
// quintic that fits what is left at both ends. So it is exact for two bodies, however long the step.
class Path {
 public:
  // With `fits_end` false, the path is a forecast from the start alone.
  SIM_OUT_OF_LINE Path(const Record& before, const Record& after, int body, const Constants& constants, bool fits_end)
      : start_(before.from_star(body)),
        end_(after.from_star(body)),
        mu_(constants.g * (before.mass(0) + before.mass(body))),
        duration_(after[field::time] - before[field::time]),
        is_still_(body == 0 || duration_ == 0),
        fits_end_(fits_end) {
    if (is_still_) return;
    const double half_square = duration_ * duration_ / 2;
    terms_[0] = scaled(half_square, acceleration(before, body, constants) - kepler_acceleration(start_));
    if (!fits_end) return;
    const Motion<double> arc = on_orbit(duration_);
    const Vec<double> place = end_.position - arc.position - terms_[0];
    const Vec<double> slope = scaled(duration_, end_.velocity - arc.velocity) - scaled(2.0, terms_[0]);
    const Vec<double> bend =
        scaled(half_square, acceleration(after, body, constants) - kepler_acceleration(arc)) - terms_[0];
    terms_[1] = scaled(10.0, place) - scaled(4.0, slope) + bend;
    terms_[2] = scaled(7.0, slope) - scaled(15.0, place) - scaled(2.0, bend);
    terms_[3] = scaled(6.0, place) - scaled(3.0, slope) + bend;
  }

  // `time` is since the step began. The ends are exact, so that two steps agree on which of them an event is in.
  [[nodiscard]] SIM_OUT_OF_LINE Motion<double> at(double time) const {
    if (is_still_ || time == 0) return start_;
    if (fits_end_ && time == duration_) return end_;
    const double s = time / duration_;
    Motion<double> rest{};
    for (int i = 3; i >= 0; --i) {
      rest = {add_scaled(terms_[i], s, rest.position), add_scaled(scaled(i + 2.0, terms_[i]), s, rest.velocity)};
    }
    return on_orbit(time) + Motion<double>{scaled(s * s, rest.position), scaled(s / duration_, rest.velocity)};
  }

  // Into how many pieces the step must be cut for the body to turn about half a radian at most in each.
  [[nodiscard]] SIM_OUT_OF_LINE int pieces() const {
    if (is_still_) return 1;
    const Orbit<double> orbit{start_, mu_};
    const bool passes_pericentre = (recession(start_) < 0 && recession(end_) > 0) || 4 * duration_ > orbit.period();
    const double nearest = passes_pericentre ? orbit.pericentre() : smaller(orbit.distance(), length(end_.position));
    const double angle = duration_ * length(cross(start_.position, start_.velocity)) / (nearest * nearest);
    constexpr int most = 256;
    return 2 * angle < most ? static_cast<int>(2 * angle) + 1 : most;
  }

 private:
  [[nodiscard]] SIM_OUT_OF_LINE Motion<double> on_orbit(double time) const {
    Motion<double> moved = start_;
    drift_on_orbit(moved, mu_, time);
    return moved;
  }

  [[nodiscard]] Vec<double> kepler_acceleration(const Motion<double>& motion) const {
    return scaled(-mu_ * Attraction<double>::across(motion.position).inverse_cube, motion.position);
  }

  SIM_OUT_OF_LINE static Vec<double> acceleration(const Record& record, int body, const Constants& constants) {
    using Law = Attraction<double>;
    const Corrections<double> star = SystemView<Record>{record, constants}.corrections();
    Vec<double> sum{};
    for (int other = 0; other < record.bodies; ++other) {
      const Law::Source source{record.motion(other).position, constants.g * record.mass(other)};
      if (other != body) Law::add(sum, Law::term({record.motion(body).position, 0}, source), source.mass);
      if (other == 0) continue;
      Law::add(sum, Law::term({record.motion(0).position, 0}, source), -source.mass);
      if (star.inverse_c_squared == 0 && star.oblateness == 0) continue;
      sum = add_scaled(sum, source.mass + (other == body ? star.star_mass : 0),
                       star.force<true, true>(record.from_star(other), source.mass));
    }
    return sum;
  }

  Motion<double> start_;
  Motion<double> end_;
  double mu_;
  double duration_;
  bool is_still_;
  bool fits_end_;
  Array<Vec<double>, 4> terms_{};  // of s^2 to s^5
};

// Where `function` stops being positive, given that it is so at `low` and not at `high`. This is the Illinois method.
template <class Function>
SIM_OUT_OF_LINE double find_crossing(Function function, double low, double high) {
  double at_low = function(low);
  double at_high = function(high);
  const double enough = 1e-13 * (high - low);
  constexpr int most_iterations = 100;
  double last = never;
  for (int i = 0, last_side = 0; i < most_iterations && at_high != 0; ++i) {
    const double middle = larger(low, smaller(low + (high - low) * at_low / (at_low - at_high), high));
    if (!(absolute(middle - last) > enough)) return middle;
    last = middle;
    const double value = function(middle);
    const int side = value > 0 ? -1 : 1;
    if (side == last_side) (side < 0 ? at_high : at_low) /= 2;
    (side < 0 ? low : high) = middle;
    (side < 0 ? at_low : at_high) = value;
    last_side = side;
  }
  return high;
}

// Two bodies during one step.
struct PairPath {
  Path first;
  Path second;

  [[nodiscard]] Motion<double> at(double time) const { return second.at(time) - first.at(time); }

  // When, between these times, they stop closing in. It is `high` if they do not.
  [[nodiscard]] SIM_OUT_OF_LINE double closest(double low, double high) const {
    const auto closing = [this](double time) { return -recession(at(time)); };
    return closing(low) > 0 && closing(high) < 0 ? find_crossing(closing, low, high) : high;
  }
};

}  // namespace sim::ensemble
