#include "run/run.hpp"

#include <fmt/core.h>

#include "core/log.hpp"
#include "core/text.hpp"
#include "run/output_folder.hpp"
#include "run/recorder.hpp"

namespace sim::run {
namespace {

// Runs one part of the work. Only the first failure is kept, since later ones tend to follow from it.
void attempt(Outcome& outcome, const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& failure) {
    if (outcome.exit_status != ExitStatus::run_failed) outcome.failure = failure.what();
    outcome.exit_status = ExitStatus::run_failed;
  }
}

void summarise(Job& job, const Outcome& outcome, const std::filesystem::path& folder, double seconds) {
  for (const std::string& line : job.engine().summary()) log::info(line);
  for (const Result& result : outcome.results) log::info(fmt::format("{} = {:.8g}", result.name, result.value));
  for (const Verdict& verdict : outcome.verdicts) {
    const std::string line = fmt::format("{} = {:.8g}, expected {}", verdict.formula, verdict.actual, verdict.expected);
    verdict.passed ? log::info("pass: " + line) : log::error("expectation failed: " + line);
  }
  if (outcome.failure.empty()) {
    log::info(fmt::format("Done: {} steps in {}, at {}", outcome.step, format_duration(seconds),
                          format_rate(rate(outcome.updates, outcome.seconds.stepping), job.scenario().engine())));
  } else {
    log::error(outcome.failure);
  }
  log::info("The output is in " + folder.string());
  for (const Job::Stream& stream : job.stages().front().streams) {
    const io::FrameFormat& format = stream.sampler.format();
    const std::string& view = format.view_name.empty() ? format.file_name : format.view_name;
    log::info(view.ends_with(".vtkhdf")
                  ? fmt::format("Open {} in ParaView, or read {} with h5py", view, format.file_name)
                  : fmt::format("Read {} with h5py", format.file_name));
  }
}

}  // namespace

ExitStatus run_scenario(const Request& request, const OutputRequest& output) {
  const Stopwatch wall;
  Scenario scenario(request);
  const std::unique_ptr<Device> device = open_device(scenario.device_request());
  OutputFolder folder(output.folder.empty() ? scenario.output_folder() : output.folder, scenario.inputs());
  if (const std::optional<RecordSummary>& earlier = folder.earlier_run();
      !output.fresh && earlier && earlier->finished_with && earlier->identity == identity_of(scenario, *device)) {
    const bool passed = earlier->finished_with == ExitStatus::done;
    (passed ? log::info : log::error)(fmt::format("{} already holds this run, finished{}. Use --fresh to run it again.",
                                                  folder.path().string(), passed ? "" : " with a check that failed"));
    return *earlier->finished_with;
  }

  Job job(scenario, *device, device->target(), true);
  log::info(fmt::format("{} on {}\n{}", scenario.path().string(), device->name(), format_facts(job.facts())));
  device->compiler().prepare(job.programs());
  job.engine().start();

  folder.make_ready();
  Outcome outcome;
  WallTimes times{wall.seconds(), wall.seconds() - device->compiler().seconds()};
  write_record(folder.path(), job, outcome, times, true);
  std::optional<Recorder> recorder;
  attempt(outcome, [&] {
    replace_file(folder.path() / "scenario.yaml", scenario.yaml());
    recorder.emplace(job, folder.path(), wall);
    times.setup = wall.seconds() - device->compiler().seconds();
    run_stages(job, *recorder, outcome);
  });
  attempt(outcome, [&] {
    const ScopedTimer timer(outcome.seconds.output);
    if (recorder) recorder->finish();
  });
  times.total = wall.seconds();
  attempt(outcome, [&] { write_record(folder.path(), job, outcome, times, false); });
  summarise(job, outcome, folder.path(), times.total);
  return outcome.exit_status;
}

}  // namespace sim::run
