#include "formula/pulses.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

namespace sim::formula {
namespace {

double value_at(const Expression& formula, double time) { return formula.evaluate({.variables = {&time, 1}}); }

// A formula that is steady between the times at which something happens to this call.
Expression regime_of(const Expression& call) {
  const std::string_view name = call->function->name;
  const std::vector<Expression>& arguments = call->arguments;
  if (name == "sin" || name == "cos") return Expression::call("floor", {arguments[0] / (std::numbers::pi / 2)});
  if (name == "%") return Expression::call("floor", {arguments[0] / arguments[1]});
  if (name == "floor" || name == "ceil" || name == "round") return call;
  if (name == "min" || name == "max") return Expression::call("<", {arguments[0], arguments[1]});
  return Expression::call(">", {call, 0});
}

// Each is kept as the two times either side of it, where the parts that are built on it then look for their own.
class Landmarks {
 public:
  explicit Landmarks(double end) {
    constexpr int stretches = 256;
    for (int i = 0; i <= stretches; ++i) times_.insert(end * i / stretches);
  }

  void add_those_of(const Expression& part) {
    if (!part->varies_by_element || !seen_.insert(part.node()).second) return;
    for (const Expression& argument : part->arguments) add_those_of(argument);
    if (part->kind == Expression::Kind::call) add_changes(regime_of(part));
  }

  [[nodiscard]] std::vector<double> times() const { return {times_.begin(), times_.end()}; }
  [[nodiscard]] const std::set<double>& found() const { return found_; }

 private:
  void add_changes(const Expression& regime) {
    const std::vector<double> known = times();
    std::vector<double> values;
    std::vector<std::size_t> changes;
    for (const double time : known) {
      values.push_back(value_at(regime, time));
      if (values.size() > 1 && values.back() != values[values.size() - 2]) changes.push_back(values.size() - 1);
    }
    // Of those that repeat, a few will do.
    constexpr std::size_t most = 16;
    const std::size_t taken = std::min(changes.size(), most);
    for (std::size_t i = 0; i < taken; ++i) {
      const std::size_t change = changes[i * (changes.size() - 1) / std::max<std::size_t>(taken - 1, 1)];
      double before = known[change - 1];
      double after = known[change];
      for (int halving = 0; halving < 60; ++halving) {
        const double middle = (before + after) / 2;
        (value_at(regime, middle) == values[change - 1] ? before : after) = middle;
      }
      times_.insert({before, after});
      found_.insert(after);
    }
  }

  std::set<double> times_;
  std::set<double> found_{0};
  std::set<const Expression::Node*> seen_;
};

struct Sample {
  double time;
  double value;
};

// The samples from a peak outwards, up to the first that is higher.
class Flank {
 public:
  Flank(const std::vector<Sample>& samples, std::ptrdiff_t peak, int direction)
      : peak_(&samples[peak]), direction_(direction) {
    for (std::ptrdiff_t i = peak; i >= 0 && i < std::ssize(samples) && samples[i].value <= peak_->value; i += direction)
      depth_ = std::max(depth_, peak_->value - samples[i].value);
  }

  [[nodiscard]] double depth() const { return depth_; }

  struct Fall {
    double time;
    bool is_jump;
  };

  // Where it first lies this far below the peak.
  [[nodiscard]] Fall fall_by(double drop) const {
    const double level = peak_->value - drop;
    const Sample* above = peak_;
    while (above[direction_].value > level) above += direction_;
    const Sample& below = above[direction_];
    const double gap = below.time - above->time;
    const double step = above->value - below.value;
    return {above->time + gap * (above->value - level) / step, std::abs(gap) < 1e-14 * below.time && step > drop / 2};
  }

 private:
  const Sample* peak_;
  int direction_;
  double depth_ = 0;
};

// A low pulse counts as a longer one, by the error that it would bring: of first order at an edge, and else of second.
// So the sliver of a wave that is cut off by a jump asks no more than the whole wave does.
void add_pulse(const Flank& before, const Flank& after, double height, double range, double instant, Pulses& pulses) {
  // Its upper parts tell of a spike that stands on something broader.
  for (const double share : {1.0 / 2, 1.0 / 8, 1.0 / 32}) {
    const Flank::Fall start = before.fall_by(share * height);
    const Flank::Fall end = after.fall_by(share * height);
    const double width = end.time - start.time;
    // One instant, as in `t == 0`, is no pulse.
    if (width <= 1e-12 * end.time || end.time < instant) return;
    const int jumps = (start.is_jump ? 1 : 0) + (end.is_jump ? 1 : 0);
    const double weight = jumps > 0 || start.time == 0 ? height / range : std::sqrt(height / range);
    // What is under way at the start is the second half of something.
    const double whole = start.time == 0 ? 2 * width : width;
    pulses.briefest = std::min(pulses.briefest, whole / weight * std::max(2.0, 2 / share - 2));
    if (jumps == 2 || (jumps == 1 && weight > 0.5))
      pulses.briefest_for_a_jump = std::min(pulses.briefest_for_a_jump, width / weight / (2 * share) / jumps);
  }
}

void add_peaks(const std::vector<Sample>& samples, double range, Pulses& pulses) {
  for (std::ptrdiff_t i = 1; i + 1 < std::ssize(samples); ++i) {
    if (samples[i].value <= samples[i - 1].value || samples[i].value < samples[i + 1].value) continue;
    const Flank before(samples, i, -1);
    const Flank after(samples, i, 1);
    const double height = std::min(before.depth(), after.depth());
    if (height > range / 100) add_pulse(before, after, height, range, 1e-18 * samples.back().time, pulses);
  }
}

}  // namespace

std::vector<double> telling_times(const Expression& formula, double end, double finest) {
  Landmarks landmarks(end);
  landmarks.add_those_of(formula);
  std::vector<double> times = landmarks.times();
  const double first_gap = end / 64;
  const int gaps = static_cast<int>(3 * std::log2(first_gap / finest));
  for (const double landmark : landmarks.found()) {
    for (int i = 0; i <= gaps; ++i) {
      const double gap = first_gap * std::exp2(-i / 3.0);
      times.insert(times.end(), {std::max(landmark - gap, 0.0), std::min(landmark + gap, end)});
    }
  }
  std::ranges::sort(times);
  times.erase(std::ranges::unique(times).begin(), times.end());
  return times;
}

Pulses find_pulses(const Expression& formula, std::span<const double> times, double scale) {
  std::vector<Sample> samples;
  for (const double time : times) {
    if (const double value = value_at(formula, time); std::isfinite(value)) samples.push_back({time, value});
  }
  Pulses pulses;
  if (samples.empty()) return pulses;
  const auto [least, most] = std::ranges::minmax(samples, {}, &Sample::value);
  const double rounding = 1e-9 * std::max(most.value, -least.value);
  const double range = std::max({most.value - least.value, scale, rounding});
  // No step is short enough for a start that is infinite, as that of 1/sqrt(t) is.
  if (samples.front().time == 0) samples.insert(samples.begin(), {0, 0});
  add_peaks(samples, range, pulses);
  for (Sample& sample : samples) sample.value = -sample.value;
  add_peaks(samples, range, pulses);
  return pulses;
}

}  // namespace sim::formula
