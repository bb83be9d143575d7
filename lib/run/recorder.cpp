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
      folder_(folder),
      wall_(wall),
      observables_(folder / "observables.csv", column_names(job.stages().front().observer)),
      timing_(folder / "timing.csv", {"wall_time", "stepping", "observing", "output", "rate"}),
      staging_(job.device().allocate(job.staging_bytes())),
      progress_(job) {
  for (const Job::Stream& stream : job.stages().front().streams) {
    streams_.emplace_back(job.device(), folder, stream.sampler.format(), job.expected_frames(streams_.size()));
  }
  job.engine().open_output(folder);
}

void Recorder::observed(const Outcome& so_far, const std::vector<double>& values) {
  std::vector<double> row{job_.scenario().timeline().time(so_far.step)};
  row.insert(row.end(), values.begin(), values.end());
  observables_.write_row(so_far.step, row);

  const double stepping = so_far.seconds.stepping - previous_seconds_.stepping;
  timing_.write_row(so_far.step, {wall_.seconds(), stepping, so_far.seconds.observing - previous_seconds_.observing,
                                  so_far.seconds.output - previous_seconds_.output,
                                  rate(so_far.updates - previous_updates_, stepping)});
  previous_updates_ = so_far.updates;
  previous_seconds_ = so_far.seconds;
}

void Recorder::snapshot_due(std::size_t stream, sets::FrameSampler& sampler, Int64 step) {
  streams_[stream].write([&](std::span<std::byte> frame) {
    sampler.sample(job_.device(), staging_, step, job_.scenario().timeline().time(step), frame);
  });
}

void Recorder::finish() {
  for (io::FrameWriter& stream : streams_) stream.finish();
  job_.tables().write(folder_);
  job_.engine().close_output();
}

}  // namespace sim::run
