#include "run/time_loop.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/log.hpp"
#include "core/stopwatch.hpp"

namespace sim::run {
namespace {

class TimeLoop {
 public:
  TimeLoop(Job& job, Listener& listener, Outcome& outcome) : job_(job), listener_(listener), outcome_(outcome) {
    job_.on_pause([this] {
      count_stepping();
      pause(false);
      stepping_ = {};
    });
  }
  TimeLoop(const TimeLoop&) = delete;
  TimeLoop& operator=(const TimeLoop&) = delete;
  ~TimeLoop() {
    job_.on_pause([] {});
  }

  void run() {
    if (outcome_.stages.empty()) {
      observe(job_.stages().front());
      snapshot(job_.stages().front(), [](const Job::Stream& stream) { return stream.sampler.has_first_frame(); });
      begin_stage();
    } else {
      reach_goal();
    }
    while (finish_stage() && outcome_.stages.size() < job_.stages().size()) begin_stage();
    end();
    snapshot(stage(), [](const Job::Stream&) { return true; });
    if (!outcome_.failure.empty()) {
      outcome_.exit_status = ExitStatus::check_failed;
      return;
    }
    const ScopedTimer timer(outcome_.seconds.observing);
    outcome_.results = job_.judge().results();
    outcome_.verdicts = job_.judge().verdicts(outcome_.step);
    outcome_.failure = job_.judge().failure();
    if (!outcome_.failure.empty() || !std::ranges::all_of(outcome_.verdicts, &Verdict::passed))
      outcome_.exit_status = ExitStatus::check_failed;
  }

 private:
  [[nodiscard]] std::size_t number() const { return outcome_.stages.size() - 1; }
  [[nodiscard]] Job::Stage& stage() const { return job_.stages()[number()]; }
  [[nodiscard]] scenario::Setting stage_settings() const { return job_.scenario()["stages"].items()[number()]; }
  [[nodiscard]] const std::vector<Int64>& lengths() const { return job_.scenario().timeline().stage_steps; }
  [[nodiscard]] Int64 first_step() const { return outcome_.step - outcome_.stages.back().steps; }
  [[nodiscard]] Int64 last_step() const { return first_step() + lengths()[number()]; }
  [[nodiscard]] bool is_met() const { return outcome_.stages.back().until_met.value_or(false); }
  [[nodiscard]] bool stage_is_over() const { return is_met() || outcome_.step == last_step(); }
  [[nodiscard]] bool lacks_until() const {
    return stage().observer.has_until() && !is_met() && stage_settings()["required"].flag();
  }

  void begin_stage() {
    outcome_.stages.emplace_back();
    job_.scenario().stages()[number()].begin_at(outcome_.step);
    job_.scenario().place_stages(number(), outcome_.step);
    if (number() > 0) job_.engine().begin_stage(number());
    // This first check only gives change() something to compare with.
    until_holds(stage());
    if (stage().observer.has_until()) outcome_.stages.back().until_met = false;
  }

  // Returns whether the run may go on.
  bool finish_stage() {
    while (!stage_is_over()) {
      outcome_.goal = std::min(next_look(), outcome_.step + stride_);
      for (const Job::Stream& stream : stage().streams)
        outcome_.goal = std::min(outcome_.goal, stream.cadence.next_after(outcome_.step));
      reach_goal();
    }
    // This comes after the last checkpoint, since a longer stage would have no check here.
    std::optional<Observer>& checker = stage().checker;
    if (checker && !is_met() && checker->until_holds_at_end(outcome_.step)) outcome_.stages.back().until_met = true;
    if (!lacks_until()) return true;
    outcome_.failure =
        InputError(
            stage_settings()["until"].position(),
            fmt::format(
                "this was not met in the stage's {} steps, with a check every {}; allow more, or add 'required: false'",
                lengths()[number()], stage().observer.check_every()))
            .what();
    return false;
  }

  [[nodiscard]] Int64 next_check() const {
    return first_step() + Cadence(stage().observer.check_every()).next_after(outcome_.stages.back().steps);
  }

  [[nodiscard]] Int64 next_look() const {
    return std::min({last_step(), next_check(), stage().observations.next_after(outcome_.step),
                     stage().spot_checks.next_after(outcome_.step)});
  }

  void meet_until() {
    outcome_.stages.back().until_met = true;
    const std::optional<Observer>& checker = stage().checker;
    if (!checker || outcome_.stages.back().steps > checker->check_every() || !checker->has_idle_change()) return;
    log::warning(InputError(stage_settings()["until"].position(),
                            "this held at its first check, with a value that had not changed at all. If it has yet to "
                            "start changing, add a condition such as 'and stage_time > 1'.")
                     .what());
  }

  // The pause comes before the step is observed, so a checkpoint holds nothing that depends on where the run ends.
  void reach_goal() {
    if (outcome_.step < outcome_.goal) {
      const bool is_checked = outcome_.goal == next_check();
      advance(outcome_.goal - outcome_.step, outcome_.goal == next_look());
      if (is_checked && until_holds(stage())) meet_until();
      const auto later = std::span(lengths()).subspan(number() + 1);
      pause(stage_is_over() && (lacks_until() || std::ranges::all_of(later, [](Int64 steps) { return steps == 0; })));
    }
    if (stage_is_over() && outcome_.stages.size() == job_.stages().size()) end();
    if (stage().spot_checks.is_due(outcome_.step)) spot_check();
    if (stage_is_over() || stage().observations.is_due(outcome_.step)) observe(stage());
    snapshot(stage(), [this](const Job::Stream& stream) { return stream.cadence.is_due(outcome_.step); });
    listener_.progressed(outcome_);
  }

  void advance(Int64 steps, bool observed) {
    const Stopwatch stopwatch;
    stepping_ = {};
    const double updates = job_.engine().advance(steps, observed);
    const double seconds = parallel::max(stopwatch.seconds());
    count_stepping();
    outcome_.step += steps;
    outcome_.updates += updates;
    outcome_.stages.back().updates += updates;
    outcome_.stages.back().steps += steps;

    constexpr double seconds_between_pauses = 0.2;
    const double affordable = std::clamp(static_cast<double>(steps) * seconds_between_pauses / seconds, 1.0, 1e6);
    // Steps so slow that a whole unit of them would hold up a signal are taken in pairs.
    stride_ = affordable < shortest_stride ? shortest_stride : round_up(static_cast<Int64>(affordable), stride_unit);
  }

  void count_stepping() {
    const double seconds = stepping_.seconds();
    outcome_.seconds.stepping += seconds;
    outcome_.stages.back().stepping_seconds += seconds;
  }

  void pause(bool is_at_end) {
    const ScopedTimer timer(outcome_.seconds.output);
    listener_.paused(is_at_end);
  }

  void end() {
    const ScopedTimer timer(outcome_.seconds.output);
    listener_.ended();
  }

  void spot_check() {
    const ScopedTimer timer(outcome_.seconds.observing);
    job_.engine().check();
    job_.judge().spot_check(stage().observer, outcome_.step, job_.scenario().time(outcome_.step));
  }

  bool until_holds(Job::Stage& stage) {
    const ScopedTimer timer(outcome_.seconds.observing);
    return stage.checker && stage.checker->until_holds(outcome_.step);
  }

  void observe(Job::Stage& stage) {
    std::vector<double> values;
    {
      const ScopedTimer timer(outcome_.seconds.observing);
      job_.engine().check();
      for (const Observer::Column& column : stage.observer.columns())
        values.push_back(column.value.evaluate({.step = static_cast<double>(outcome_.step)}));
      const double time = job_.scenario().time(outcome_.step);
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
  static constexpr Int64 shortest_stride = 2;

  Job& job_;
  Listener& listener_;
  Outcome& outcome_;
  Int64 stride_ = shortest_stride;  // the most steps between pauses
  Stopwatch stepping_;
  std::vector<Int64> last_snapshots_;
};

}  // namespace

void run_stages(Job& job, Listener& listener, Outcome& outcome) { TimeLoop(job, listener, outcome).run(); }

void keep_run(io::StateArchive& archive, Job& job, Outcome& outcome) {
  archive.value("step", outcome.step);
  archive.value("goal", outcome.goal);
  archive.value("updates", outcome.updates);
  archive.value("seconds", outcome.seconds);
  archive.list("stages", outcome.stages);
  archive.list("resumed at", outcome.resumed_at);
  if (outcome.stages.empty() || outcome.stages.size() > job.stages().size())
    throw io::StateMismatch("it is of a stage that this run does not have");
  const std::size_t stage = outcome.stages.size() - 1;
  if (archive.is_restoring()) {
    Int64 first_step = 0;
    for (std::size_t i = 0; i <= stage; first_step += outcome.stages[i++].steps)
      job.scenario().place_stages(i, first_step);
    job.scenario().stages()[stage].begin_at(outcome.step - outcome.stages.back().steps);
    if (stage > 0) job.engine().begin_stage(stage);
  }
  job.engine().keep(archive);
  if (std::optional<Observer>& checker = job.stages()[stage].checker) checker->keep(archive);
  job.tables().keep(archive);
  job.judge().keep(archive);
}

}  // namespace sim::run
