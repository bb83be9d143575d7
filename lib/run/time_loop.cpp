#include "run/time_loop.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/stopwatch.hpp"

namespace sim::run {
namespace {

class TimeLoop {
 public:
  TimeLoop(Job& job, Listener& listener, Outcome& outcome) : job_(job), listener_(listener), outcome_(outcome) {}

  void run() {
    observe(job_.stages().front());
    snapshot(job_.stages().front(), [](const Job::Stream& stream) { return stream.sampler.has_first_frame(); });
    std::size_t number = 0;
    while (run_stage(number) && number + 1 < job_.stages().size()) ++number;
    snapshot(job_.stages()[number], [](const Job::Stream&) { return true; });
    if (!outcome_.failure.empty()) {
      outcome_.exit_status = ExitStatus::check_failed;
      return;
    }
    const ScopedTimer timer(outcome_.seconds.observing);
    outcome_.results = job_.judge().results();
    outcome_.verdicts = job_.judge().verdicts(outcome_.step);
    if (!std::ranges::all_of(outcome_.verdicts, &Verdict::passed)) outcome_.exit_status = ExitStatus::check_failed;
  }

 private:
  // Returns whether the run may go on.
  bool run_stage(std::size_t number) {
    Job::Stage& stage = job_.stages()[number];
    const Int64 first = outcome_.step;
    const Int64 end = first + job_.scenario().timeline().stage_steps[number];
    const Cadence checks(stage.observer.check_every());
    job_.scenario().stages()[number].begin_at(first);
    if (number > 0) job_.engine().begin_stage(number);
    outcome_.stages.emplace_back();

    // This first check only gives change() something to compare with.
    until_holds(stage);
    bool met = false;
    while (outcome_.step < end && !met) {
      const Int64 next_check = first + checks.next_after(outcome_.step - first);
      const Int64 next_look = std::min({end, next_check, stage.observations.next_after(outcome_.step)});
      Int64 next = std::min(next_look, outcome_.step + stride_);
      for (const Job::Stream& stream : stage.streams) next = std::min(next, stream.cadence.next_after(outcome_.step));
      advance(next - outcome_.step, next == next_look);
      met = next == next_check && until_holds(stage);
      if (met || next == end || stage.observations.is_due(next)) observe(stage);
      snapshot(stage, [next](const Job::Stream& stream) { return stream.cadence.is_due(next); });
      listener_.progressed(outcome_);
    }
    if (!stage.observer.has_until()) return true;

    outcome_.stages.back().until_met = met;
    const scenario::Setting settings = job_.scenario()["stages"].items()[number];
    if (met || !settings["required"].flag()) return true;
    outcome_.failure =
        InputError(
            settings["until"].position(),
            fmt::format("this was not met in the stage's {} steps; allow more, or add 'required: false'", end - first))
            .what();
    return false;
  }

  void advance(Int64 steps, bool observed) {
    const Stopwatch stopwatch;
    const double updates = job_.engine().advance(steps, observed);
    const double seconds = stopwatch.seconds();
    outcome_.step += steps;
    outcome_.updates += updates;
    outcome_.stages.back().updates += updates;
    outcome_.seconds.stepping += seconds;
    outcome_.stages.back().steps += steps;
    outcome_.stages.back().stepping_seconds += seconds;

    constexpr double seconds_between_progress = 0.2;
    const double affordable = std::clamp(static_cast<double>(steps) * seconds_between_progress / seconds, 1.0, 1e6);
    stride_ = round_up(static_cast<Int64>(affordable), stride_unit);
  }

  bool until_holds(Job::Stage& stage) {
    const ScopedTimer timer(outcome_.seconds.observing);
    return stage.observer.until_holds(outcome_.step);
  }

  void observe(Job::Stage& stage) {
    std::vector<double> values;
    {
      const ScopedTimer timer(outcome_.seconds.observing);
      job_.engine().check();
      for (const Observer::Column& column : stage.observer.columns())
        values.push_back(column.value.evaluate({.step = static_cast<double>(outcome_.step)}));
      const double time = job_.scenario().timeline().time(outcome_.step);
      job_.judge().record(stage.observer, outcome_.step, time);
      job_.tables().record(std::max<std::size_t>(outcome_.stages.size(), 1) - 1, outcome_.step, time);
    }
    const ScopedTimer timer(outcome_.seconds.output);
    listener_.observed(outcome_, values);
  }

  void snapshot(Job::Stage& stage, const std::function<bool(const Job::Stream&)>& is_due) {
    const ScopedTimer timer(outcome_.seconds.output);
    last_snapshots_.resize(stage.streams.size(), -1);
    for (std::size_t i = 0; i < stage.streams.size(); ++i) {
      if (!is_due(stage.streams[i]) || std::exchange(last_snapshots_[i], outcome_.step) == outcome_.step) continue;
      listener_.snapshot_due(i, stage.streams[i].sampler, outcome_.step);
    }
  }

  // Any number of steps that an engine fuses divides this.
  static constexpr Int64 stride_unit = 12;

  Job& job_;
  Listener& listener_;
  Outcome& outcome_;
  Int64 stride_ = stride_unit;  // the most steps between reports of progress
  std::vector<Int64> last_snapshots_;
};

}  // namespace

void run_stages(Job& job, Listener& listener, Outcome& outcome) { TimeLoop(job, listener, outcome).run(); }

}  // namespace sim::run
