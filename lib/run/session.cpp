#include "run/session.hpp"

#include <fmt/core.h>

#include "core/log.hpp"
#include "core/text.hpp"

namespace sim::run {

namespace fs = std::filesystem;

Session::Session(Scenario& scenario, Device& device, OutputFolder& folder, const Deadline& deadline)
    : compiled_before_(device.compiler().seconds()),
      folder_(folder),
      deadline_(deadline),
      job_(scenario, device, device.target(), true) {
  log::info(fmt::format("{} on {}\n{}", scenario.path().string(), device.name(), format_facts(job_.facts())));
  job_.start();
}

ExitStatus Session::start() {
  folder_.make_ready();
  return start_in_place();
}

ExitStatus Session::start_in_place() {
  if (parallel::is_root() && folder_.earlier_run() && folder_.earlier_run()->is_finished())
    std::ignore = folder_.preserve_end();
  take_over();
  attempt([&] { open_recorder(); });
  return run();
}

ExitStatus Session::resume(const fs::path& checkpoint) {
  io::CheckpointReader reader(checkpoint);
  open_recorder();
  reader.on_commit([&] {
    if (const RecordSummary& earlier = *folder_.earlier_run(); earlier.is_finished() && parallel::is_root())
      recorder_->copy_closing_frames(folder_.preserve_end(), earlier.steps);
    // A damaged newest must not push out the good one before it.
    if (const fs::path newest = io::checkpoint_paths(folder_.path()).front();
        checkpoint != newest && parallel::is_root())
      fs::remove(newest);
    outcome_.resumed_at.push_back(outcome_.step);
    take_over();
  });
  reader.restore([&](io::StateArchive& archive) { recorder_->keep(archive); });
  log::info(fmt::format("Resuming from step {}", outcome_.step));
  return run();
}

void Session::open_recorder() { recorder_.emplace(job_, outcome_, folder_.path(), wall_, deadline_); }

void Session::take_over() {
  deferral_.emplace();
  record(true);
  attempt([&] {
    if (!parallel::is_root()) return;
    folder_.remove_drafts();
    replace_file(folder_.path() / "scenario.yaml", job_.scenario().yaml());
    folder_.reserve_room();
  });
}

void Session::record(bool is_running) {
  const double compile = job_.device().compiler().seconds() - compiled_before_;
  const WallTimes times{outcome_.seconds.earlier + wall_.seconds(), setup_seconds_, compile};
  write_record(folder_.path(), job_, outcome_, times, parallel::traffic_of_all(traffic_before_), is_running);
}

// Only the first failure is kept, since later ones tend to follow from it.
void Session::attempt(const std::function<void()>& work) {
  try {
    parallel::together(work);
  } catch (const Stopped& stop) {
    outcome_.stopped_by = stop.what();
    outcome_.exit_status = ExitStatus::stopped;
  } catch (const std::exception& failure) {
    if (outcome_.exit_status != ExitStatus::run_failed) outcome_.failure = failure.what();
    outcome_.exit_status = ExitStatus::run_failed;
  }
}

ExitStatus Session::run() {
  setup_seconds_ = wall_.seconds() - (job_.device().compiler().seconds() - compiled_before_);
  if (outcome_.failure.empty()) attempt([&] { run_stages(job_, *recorder_, outcome_); });
  if (parallel::all(recorder_.has_value())) {
    const ScopedTimer timer(outcome_.seconds.output);
    attempt([&] { outcome_.exit_status == ExitStatus::stopped ? recorder_->flush() : recorder_->finish(); });
  }
  // Its threads must be done with the folder before that is said to be at rest.
  recorder_.reset();
  attempt([&] {
    if (parallel::is_root()) folder_.release_room();
    record(false);
  });
  summarise();
  return outcome_.exit_status;
}

void Session::summarise() {
  if (outcome_.exit_status == ExitStatus::stopped) {
    return log::warning(fmt::format("stopped by {} at step {}, with a checkpoint. Run the same command to resume.",
                                    outcome_.stopped_by, outcome_.step));
  }
  for (const std::string& line : job_.engine().summary()) log::info(line);
  for (const Result& result : outcome_.results) log::info(fmt::format("{} = {:.8g}", result.name, result.value));
  for (const Verdict& verdict : outcome_.verdicts)
    verdict.passed ? log::info("pass: " + verdict.describe()) : log::error("expectation failed: " + verdict.describe());
  if (outcome_.failure.empty()) {
    log::info(fmt::format("Done: {} steps in {}, at {}", outcome_.step,
                          format_duration(outcome_.seconds.earlier + wall_.seconds()),
                          format_rate(rate(outcome_.updates, outcome_.seconds.stepping), job_.scenario().engine())));
  } else {
    log::error(outcome_.failure);
  }
  log::info("The output is in " + folder_.path().string());
  for (const Job::Stream& stream : job_.stages().front().streams) {
    const io::FrameFormat& format = stream.sampler.format();
    const std::string& view = format.view_name.empty() ? format.file_name : format.view_name;
    log::info(view.ends_with(".vtkhdf")
                  ? fmt::format("Open {} in ParaView, or read {} with h5py", view, format.file_name)
                  : fmt::format("Read {} with h5py", format.file_name));
  }
  log::info("For plots and pictures, run: sim report " + folder_.path().string());
}

}  // namespace sim::run
