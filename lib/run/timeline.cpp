#include "run/timeline.hpp"

#include <fmt/core.h>

#include <cmath>

#include "run/schema.hpp"

namespace sim::run {
namespace {

using scenario::Setting;

struct Length {
  std::optional<double> duration;
  Int64 steps = 0;
};

bool is_whole(double count) { return std::abs(count - std::round(count)) <= 1e-12 * count; }

Length read_length(const Setting& steps, const Setting& duration, const scenario::Stage& stage) {
  if (!duration.is_given()) {
    if (!steps.is_given()) steps.fail(fmt::format("is missing. Give it, or '{}'.", duration.path()));
    return {.steps = steps.integer(stage.constants(), 0, most_steps)};
  }
  const double time = duration.number(stage.constants());
  if (time < 0) duration.fail(fmt::format("cannot be negative, but it is {}", time));
  if (time / stage.dt() > most_steps)
    duration.fail(fmt::format("would take {:.3g} steps of {:.3g}", time / stage.dt(), stage.dt()));
  return {.duration = time};
}

std::vector<Length> read_lengths(const scenario::Stages& stages) {
  const Setting time = stages.front()["time"];
  if (stages.front()["stages"].items().empty()) return {read_length(time["steps"], time["end"], stages.front())};
  for (const char* key : {"steps", "end"}) {
    if (time[key].is_given()) time[key].fail("cannot be given with 'stages', which set the length of the run");
  }
  std::vector<Length> lengths;
  for (const scenario::Stage& stage : stages) {
    const Setting own = stage["stages"].items()[lengths.size()];
    lengths.push_back(read_length(own["steps"], own["duration"], stage));
  }
  return lengths;
}

bool divides_all(double dt, const std::vector<Length>& lengths) {
  return std::ranges::all_of(lengths, [&](const Length& length) { return is_whole(length.duration.value_or(0) / dt); });
}

// The longest step up to `dt` that divides all durations. If none is close, it divides the first.
double fit_step(double dt, const std::vector<Length>& lengths) {
  if (divides_all(dt, lengths)) return dt;
  const double first =
      std::ranges::find_if(lengths, [](const Length& length) { return length.duration > 0; })->duration.value_or(0);
  const double fewest = is_whole(first / dt) ? std::round(first / dt) : std::ceil(first / dt);
  constexpr int most_tries = 10000;
  for (int extra = 0; extra <= std::min<double>(most_tries, fewest / 10); ++extra) {
    if (divides_all(first / (fewest + extra), lengths)) return first / (fewest + extra);
  }
  return first / fewest;
}

}  // namespace

Timeline plan_timeline(const std::vector<scenario::Node>& trees, const EngineKind& engine,
                       const std::optional<EarlierClock>& earlier) {
  // Lengths may use dt, and dt is then fitted to them, so these stages are only a draft.
  scenario::Stages stages;
  for (const scenario::Node& tree : trees) stages.emplace_back(tree, schema());
  const Setting time = stages.front()["time"];
  const sets::StepLimit limit = time["dt"].is_given()
                                    ? sets::StepLimit{time["dt"].positive(stages.front().constants()), "given"}
                                    : engine.largest_step(stages);
  for (scenario::Stage& stage : stages) stage.set_dt(limit.dt);

  const std::vector<Length> lengths = read_lengths(stages);
  Timeline timeline{fit_step(limit.dt, lengths), limit.reason};
  if (timeline.dt != limit.dt) timeline.dt_reason += ", then shortened to land on the end";
  if (earlier && earlier->dt != timeline.dt && earlier->dt > 0 && divides_all(earlier->dt, lengths))
    timeline = {earlier->dt, "as before the run was extended"};
  timeline.longest_dt = limit.dt;
  if (time["end"].is_given()) timeline.end = lengths[0].duration;
  for (const Length& length : lengths) {
    timeline.stage_steps.push_back(length.duration ? std::llround(*length.duration / timeline.dt) : length.steps);
  }
  timeline.first_steps = earlier ? earlier->first_steps : timeline.steps();
  return timeline;
}

Cadence::Cadence(const Setting& section, const scenario::Stage& stage, Int64 fallback) : Cadence(fallback) {
  if (section["every"].is_given())
    stride_ = static_cast<double>(section["every"].integer(stage.constants(), 1, most_steps));
  if (section["interval"].is_given())
    stride_ = std::clamp<double>(section["interval"].positive(stage.constants()) / stage.dt(), 1, most_steps);
}

Int64 Cadence::count_until(Int64 step) const {
  return static_cast<Int64>(std::floor((static_cast<double>(step) + 0.5) / stride_));
}

Int64 Cadence::next_after(Int64 step) const {
  // Starting a step early leaves rounding no say.
  Int64 next = std::max(step + 1, static_cast<Int64>(static_cast<double>(count_until(step) + 1) * stride_) - 1);
  while (count_until(next) == count_until(step)) ++next;
  return next;
}

}  // namespace sim::run
