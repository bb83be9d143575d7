#include "ensemble/clock.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ensemble/methods.hpp"

namespace sim::ensemble {
namespace {

using scenario::Setting;

// Of each stage, in a scenario with no time.dt.
std::vector<double> read_durations(const scenario::Stages& stages) {
  std::vector<double> durations;
  const std::vector<Setting> listed = stages.front()["stages"].items();
  for (const scenario::Stage& stage : stages) {
    const Setting steps = listed.empty() ? stage["time"]["steps"] : listed[durations.size()]["steps"];
    const Setting duration = listed.empty() ? stage["time"]["end"] : listed[durations.size()]["duration"];
    if (steps.is_given() && steps.number(stage.constants()) != 0 && method_of(stage).is_adaptive()) {
      steps.fail(fmt::format("cannot say how long to run, since {} chooses its own steps. Give '{}' in its place.",
                             method_of(stage).name, duration.path()));
    }
    const double length = steps.is_given() ? steps.number(stage.constants()) : duration.number(stage.constants());
    if (length != 0 && !method_of(stage).is_adaptive()) {
      stage["time"]["dt"].fail(
          fmt::format("is missing. {} takes steps of that length; the default method, gauss_radau, chooses its own.",
                      method_of(stage).name));
    }
    durations.push_back(length);
  }
  return durations;
}

// The least whole number, up to `most`, whose product with `ratio` is whole; or else the one that comes closest.
double denominator(double ratio, double most) {
  double previous = 0;
  double present = 1;
  for (double rest = ratio; std::abs(present * ratio - std::round(present * ratio)) > 1e-15 * present * ratio;) {
    rest = 1 / (rest - std::floor(rest));
    const double next = std::floor(rest) * present + previous;
    if (!(next <= most)) break;
    previous = present;
    present = next;
  }
  return present;
}

}  // namespace

sets::StepLimit choose_tick(const scenario::Stages& stages) {
  std::vector<double> spans = read_durations(stages);
  const double whole = std::ranges::fold_left(spans, 0.0, std::plus{});
  const std::string reason = "only counts time; each system chooses its own steps";
  if (whole <= 0) return {1, reason};
  for (const scenario::Stage& stage : stages) {
    for (const char* section : {"output", "observe"}) {
      if (stage[section]["interval"].is_given())
        spans.push_back(stage[section]["interval"].positive(stage.constants()));
    }
  }
  constexpr double fewest_ticks = 1000;
  constexpr double most_ticks = 1e8;
  const auto is_on_tick = [&](double span, double ticks) {
    const double count = span / whole * ticks;
    return span <= 0 || span > whole || std::abs(count - std::round(count)) <= 1e-13 * count;
  };
  double ticks = 1;
  for (const double span : spans) {
    if (!is_on_tick(span, ticks)) ticks *= denominator(span / whole * ticks, most_ticks / ticks);
  }
  // Where no tick suits them all, a fine one comes closest.
  const bool suits_all = std::ranges::all_of(spans, [&](double span) { return is_on_tick(span, ticks); });
  while (ticks < (suits_all ? fewest_ticks : most_ticks)) ticks *= 10;
  return {whole / ticks, reason};
}

Clock::Clock(const scenario::Stages& stages, Int64 most_steps)
    : stages_(stages),
      most_steps_(most_steps),
      is_dt_given_(stages.front()["time"]["dt"].is_given()),
      duration_(scenario::time_at(stages, most_steps)) {
  const Setting end = stages.front()["time"]["end"];
  if (end.is_given()) duration_ = end.number(stages.front().constants());
  if (is_dt_given_) return;
  const std::vector<double> durations = read_durations(stages);
  duration_ = std::ranges::fold_left(durations, 0.0, std::plus{});
}

double Clock::time(Int64 step) const {
  if (has_ended(step)) return duration_;
  if (is_dt_given_) return scenario::time_at(stages_, step);
  // As a share of the run in lowest terms, a moment has the same bits whatever the tick. Dividing last keeps them when
  // a round duration is extended.
  const Int64 common = std::gcd(step, most_steps_);
  const Int64 parts = step / common;
  const Int64 whole = most_steps_ / common;
  return duration_ * static_cast<double>(parts) / static_cast<double>(whole);
}

}  // namespace sim::ensemble
