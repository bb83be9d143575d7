#include "run/timeline.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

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
  const std::vector<Setting> listed = stages.front()["stages"].items();
  if (listed.empty()) return {read_length(time["steps"], time["end"], stages.front())};
  for (const char* key : {"steps", "end"}) {
    if (time[key].is_given()) time[key].fail("cannot be given with 'stages', which set the length of the run");
  }
  std::vector<Length> lengths;
  for (const scenario::Stage& stage : stages) {
    const Setting& own = listed[lengths.size()];
    lengths.push_back(read_length(own["steps"], own["duration"], stage));
  }
  return lengths;
}

scenario::Stages draft_stages(const std::vector<scenario::Node>& trees) {
  scenario::Stages stages;
  for (const scenario::Node& tree : trees) stages.emplace_back(tree, schema());
  return stages;
}

double duration_of(const scenario::Stages& stages) {
  double duration = 0;
  for (const Length& length : read_lengths(stages))
    duration += length.duration.value_or(static_cast<double>(length.steps) * stages.front().dt());
  return duration;
}

double read_dt(const scenario::Stage& stage) { return stage["time"]["dt"].positive(stage.constants()); }

// A lattice's time step stays, even if a stage changes what it was worked out from.
bool has_own_dt(const scenario::Stage& stage, const scenario::Stage& first) {
  const Setting dt = stage["time"]["dt"];
  const Setting first_dt = first["time"]["dt"];
  if (dt.is_given() && !first_dt.is_given()) dt.fail("can be changed by a stage only if the first has one too");
  if (!first["lattice"].is_given()) return first_dt.is_given();
  if (first_dt.is_given() && dt.text() != first_dt.text())
    dt.fail("is fixed for the whole run of a lattice. Give the shortest that any stage needs.");
  return false;
}

bool divides_all(double dt, std::span<const Length> lengths) {
  return std::ranges::all_of(lengths, [&](const Length& length) { return is_whole(length.duration.value_or(0) / dt); });
}

// The longest step up to `dt` that divides all durations. If none is close, it divides the first.
double fit_step(double dt, std::span<const Length> lengths) {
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

// Up to `dt`, and such that no stage is over 1% off once it is fitted.
double step_for_brief_stages(double dt, std::span<const Length> lengths) {
  for (;; dt *= 0.9) {
    const double fitted = fit_step(dt, lengths);
    const auto is_met = [&](const Length& length) {
      const double steps = length.duration.value_or(0) / fitted;
      return std::abs(steps - std::round(steps)) <= steps / 100;
    };
    if (std::ranges::all_of(lengths, is_met)) return dt;
  }
}

// A stage with an `until` is often given far more steps than it takes, so it counts for a thousand checks at most.
Int64 likely_steps(const scenario::Stages& stages, const std::vector<Int64>& planned) {
  const std::vector<Setting> listed = stages.front()["stages"].items();
  Int64 steps = 0;
  for (std::size_t i = 0; i < planned.size(); ++i) {
    const bool is_open = !listed.empty() && listed[i]["until"].is_given();
    const Int64 check_every =
        is_open ? listed[i]["check_every"].integer(stages[i].constants(), 1, most_steps) : most_steps;
    steps += planned[i] / 1000 < check_every ? planned[i] : 1000 * check_every;
  }
  return steps;
}

}  // namespace

Timeline plan_timeline(const std::vector<scenario::Node>& trees, const EngineKind& engine,
                       const std::optional<EarlierClock>& earlier) {
  // Lengths may use dt, and dt is then fitted to them, so these stages are only a draft.
  scenario::Stages stages = draft_stages(trees);
  const bool is_given = stages.front()["time"]["dt"].is_given();
  sets::StepLimit limit = is_given ? sets::StepLimit{read_dt(stages.front()), "given"} : engine.largest_step(stages);
  for (scenario::Stage& stage : stages)
    stage.set_dt(&stage != &stages.front() && has_own_dt(stage, stages.front()) ? read_dt(stage) : limit.dt);

  double longest_dt = limit.dt;
  const auto keep = [&](const sets::StepLimit& other) {
    if (other.dt >= limit.dt) return;
    limit = other;
    stages = draft_stages(trees);
    for (scenario::Stage& stage : stages) stage.set_dt(limit.dt);
  };
  if (!is_given && engine.resolving_step != nullptr) {
    const sets::StepLimit resolving = engine.resolving_step(stages, duration_of(stages));
    // It is an estimate that moves a little with the duration, which must not keep a run from being extended.
    longest_dt = std::min(longest_dt, 2 * resolving.dt);
    keep(resolving);
  }
  if (!is_given) keep({step_for_brief_stages(limit.dt, read_lengths(stages)), "each stage lasts its duration to 1%"});

  const std::vector<Length> lengths = read_lengths(stages);
  Timeline timeline{.dt_reason = limit.reason, .longest_dt = longest_dt};
  // Stages that follow each other with one time step are fitted together.
  for (std::size_t first = 0, end = 0; first < stages.size(); first = end) {
    while (end < stages.size() && stages[end].dt() == stages[first].dt()) ++end;
    const std::span own = std::span(lengths).subspan(first, end - first);
    const double fitted = fit_step(stages[first].dt(), own);
    const double kept = earlier && first < earlier->stage_dts.size() ? earlier->stage_dts[first] : fitted;
    const double dt = divides_all(kept, own) ? kept : fitted;
    if (first == 0 && fitted != limit.dt) timeline.dt_reason += ", then shortened to land on the end";
    if (first == 0 && dt != fitted) timeline.dt_reason = "as before the run was extended";
    timeline.stage_dts.resize(end, dt);
    for (const Length& length : own)
      timeline.stage_steps.push_back(length.duration ? std::llround(*length.duration / dt) : length.steps);
  }
  if (stages.front()["time"]["end"].is_given()) timeline.end = lengths[0].duration;
  timeline.first_steps = earlier ? earlier->first_steps : likely_steps(stages, timeline.stage_steps);
  return timeline;
}

Cadence::Cadence(const Setting& section, const scenario::Stage& stage, Int64 fallback) : Cadence(fallback) {
  if (section["every"].is_given())
    stride_ = static_cast<double>(section["every"].integer(stage.constants(), 1, most_steps));
  if (!section["interval"].is_given()) return;
  stride_ = std::clamp<double>(section["interval"].positive(stage.constants()) / stage.dt(), 1, most_steps);
  if (stage.origin()) clock_ = &stage;
}

double Cadence::shift() const { return clock_ == nullptr ? 0 : clock_->time(0) / clock_->dt(); }

Int64 Cadence::count_until(Int64 step) const {
  return static_cast<Int64>(std::floor((static_cast<double>(step) + 0.5 + shift()) / stride_));
}

Int64 Cadence::next_after(Int64 step) const {
  // Starting a step early leaves rounding no say.
  Int64 next =
      std::max(step + 1, static_cast<Int64>(static_cast<double>(count_until(step) + 1) * stride_ - shift()) - 1);
  while (count_until(next) == count_until(step)) ++next;
  return next;
}

Int64 SpotChecks::next_after(Int64 step) const {
  if (stride == 1) return most_steps;
  const auto within = [this](Int64 gap) {
    const double share = std::fmod(static_cast<double>(gap + 1) * std::numbers::phi, 1);
    return gap * stride + 1 + static_cast<Int64>(share * static_cast<double>(stride - 1));
  };
  const Int64 own = within(step / stride);
  return own > step ? own : within(step / stride + 1);
}

}  // namespace sim::run
