#include "run/run.hpp"

#include <fmt/core.h>

#include "core/log.hpp"
#include "core/version.hpp"
#include "parallel/host.hpp"
#include "run/session.hpp"

namespace sim::run {
namespace {

namespace fs = std::filesystem;

bool has_finished(const RecordSummary& earlier, const Scenario& scenario) {
  return earlier.is_finished() && earlier.build == build_id() && earlier.digests == scenario.digests();
}

ExitStatus report_finished(const OutputFolder& folder) {
  const RecordSummary& earlier = *folder.earlier_run();
  const bool passed = earlier.exit_status == ExitStatus::done;
  (passed ? log::info : log::error)(
      fmt::format("{} already holds this run, finished on the {} backend{}. Use --fresh to run it again.",
                  folder.path().string(), earlier.backend, passed ? "" : " with a check that failed"));
  return *earlier.exit_status;
}

bool has_same_physics(const RecordSummary& earlier, const Scenario& scenario) {
  const std::size_t stages = earlier.stage_steps.size();
  return stages > 0 && stages == earlier.clock.stage_dts.size() && stages <= scenario.timeline().stage_steps.size() &&
         earlier.digests.inputs == scenario.digests().inputs &&
         earlier.digests.physics == scenario.physics_digest(stages);
}

// Whether the timeline is the earlier one, or that one carried on.
bool carries_on(const RecordSummary& earlier, const Timeline& timeline, const OutputFolder& folder) {
  const std::size_t last = earlier.stage_steps.size() - 1;
  const bool has_more_stages = last + 1 < timeline.stage_steps.size();
  if (!std::ranges::equal(earlier.clock.stage_dts, std::span(timeline.stage_dts).first(last + 1)) ||
      timeline.stage_dts.front() > timeline.longest_dt * (1 + 1e-9)) {
    log::warning(fmt::format("the run in {} cannot go on: its time step of {:.8g} does not suit the new end",
                             folder.path().string(), earlier.clock.stage_dts.back()));
    return false;
  }
  const Int64 added = timeline.stage_steps[last] - earlier.stage_steps[last];
  return added > 0 || (added == 0 && (has_more_stages || !earlier.is_finished()));
}

// Nothing if the run must start again in a new folder.
std::optional<ExitStatus> resume(Scenario& scenario, Device& device, OutputFolder& folder, const Deadline& deadline) {
  const RecordSummary earlier = *folder.earlier_run();
  bool had_checkpoint = false;
  for (const fs::path& path : io::checkpoint_paths(folder.path())) {
    if (!parallel::any(parallel::is_root() && fs::exists(path))) continue;
    had_checkpoint = true;
    ExitStatus status{};
    bool is_mismatch = false;
    try {
      parallel::together([&] {
        try {
          status = Session(scenario, device, folder, deadline).resume(path);
        } catch (const io::StateMismatch&) {
          is_mismatch = true;
          throw;
        }
      });
      return status;
    } catch (const Error& failure) {
      if (!parallel::any(is_mismatch)) throw;
      log::warning(fmt::format("cannot resume from {}: {}", path.string(), failure.what()));
    }
  }
  // A run that was cut off before its first checkpoint wrote nothing that starting again will not.
  const bool was_cut_off = earlier.steps == 0 || earlier.exit_status == ExitStatus::run_failed;
  if (!had_checkpoint && was_cut_off && earlier.build == build_id())
    return Session(scenario, device, folder, deadline).start_in_place();
  log::warning(fmt::format("the run in {} has no checkpoint to go on from", folder.path().string()));
  return std::nullopt;
}

}  // namespace

Device& Runner::device_for(const Scenario& scenario) {
  const DeviceRequest request = scenario.device_request();
  std::unique_ptr<Device>& device = devices_[request.backend];
  if (!device) device = parallel::open_own_device(request);
  return *device;
}

ExitStatus Runner::run(const Request& request, const scenario::Node& tree, const OutputRequest& output) {
  Scenario scenario(request, tree);
  Device& device = device_for(scenario);
  OutputFolder folder(output.folder.empty() ? scenario.output_folder() : output.folder, scenario.inputs());
  if (const std::optional<RecordSummary>& earlier = folder.earlier_run(); earlier && !output.fresh) {
    if (has_finished(*earlier, scenario)) return report_finished(folder);
    if (has_same_physics(*earlier, scenario)) {
      Scenario continued(request, tree, earlier->clock);
      if (carries_on(*earlier, continued.timeline(), folder)) {
        if (const std::optional<ExitStatus> status = resume(continued, device, folder, deadline_)) return *status;
      }
    }
  }
  return Session(scenario, device, folder, deadline_).start();
}

}  // namespace sim::run
