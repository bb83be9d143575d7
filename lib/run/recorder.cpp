#include "run/recorder.hpp"

namespace sim::run {
namespace {

std::vector<std::string> column_names(const Observer& observer) {
  std::vector<std::string> names{"time"};
  for (const Observer::Column& column : observer.columns()) names.push_back(column.name);
  return names;
}

}  // namespace

Recorder::Recorder(Job& job, const std::filesystem::path& folder, const Stopwatch& wall)
    : job_(job),
      wall_(wall),
      observables_(folder / "observables.csv", column_names(job.stages().front().observer)),
      timing_(folder / "timing.csv", {"wall_time", "stepping", "observing", "output", "rate"}),
      progress_(job) {
  if (const std::optional<sets::FrameSampler>& sampler = job.stages().front().sampler) {
    staging_ = job.device().allocate(sampler->memory());
    frames_.emplace(job.device(), folder, sampler->format(), job.expected_frames());
  }
}

void Recorder::observed(const Outcome& so_far, const std::vector<double>& values) {
  std::vector<double> row{job_.scenario().timeline().time(so_far.step)};
  row.insert(row.end(), values.begin(), values.end());
  observables_.write_row(so_far.step, row);

  const double stepping = so_far.seconds.stepping - previous_seconds_.stepping;
  timing_.write_row(so_far.step, {wall_.seconds(), stepping, so_far.seconds.observing - previous_seconds_.observing,
                                  so_far.seconds.output - previous_seconds_.output,
                                  rate(job_.engine().size(), so_far.step - previous_step_, stepping)});
  previous_step_ = so_far.step;
  previous_seconds_ = so_far.seconds;
}

void Recorder::snapshot_due(Job::Stage& stage, Int64 step) {
  if (!frames_ || !stage.sampler) return;
  sets::FrameSampler& sampler = *stage.sampler;
  frames_->write([&](std::span<std::byte> frame) {
    sampler.sample(job_.device(), staging_, step, job_.scenario().timeline().time(step), frame);
  });
}

void Recorder::finish() {
  if (frames_) frames_->finish();
}

}  // namespace sim::run
