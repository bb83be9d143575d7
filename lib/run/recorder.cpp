#include "run/recorder.hpp"

#include <utility>

#include "io/frame_writer.hpp"
#include "io/shared_frame_writer.hpp"

namespace sim::run {
namespace {

std::vector<std::string> column_names(const Observer& observer) {
  std::vector<std::string> names{"time"};
  for (const Observer::Column& column : observer.columns()) names.push_back(column.name);
  return names;
}

std::unique_ptr<io::FrameSink> open_stream(Device& device, const std::filesystem::path& folder,
                                           const io::FrameFormat& format, std::size_t expected_frames) {
  if (parallel::is_split()) return std::make_unique<io::SharedFrameWriter>(folder, format, expected_frames);
  return std::make_unique<io::FrameWriter>(device, folder, format, expected_frames);
}

}  // namespace

Recorder::Recorder(Job& job, Outcome& outcome, const std::filesystem::path& folder, const Stopwatch& wall,
                   const Deadline& deadline)
    : job_(job),
      outcome_(outcome),
      folder_(folder),
      wall_(wall),
      observables_(folder / "observables.csv", column_names(job.stages().front().observer)),
      timing_(folder / "timing.csv", {"wall_time", "stepping", "observing", "output", "rate"}),
      staging_(job.device().allocate(job.staging_bytes())),
      progress_(job),
      checkpoints_(
          folder, [this](io::StateArchive& archive) { keep(archive); }, job.scenario().checkpoint_period(), deadline) {
  for (const Job::Stream& stream : job.stages().front().streams) {
    streams_.push_back(
        open_stream(job.device(), folder, stream.sampler.format(), job.expected_frames(streams_.size())));
  }
  job.engine().open_output(folder);
}

void Recorder::observed(const Outcome& so_far, const std::vector<double>& values) {
  std::vector<double> row = values;
  row.insert(row.begin(), job_.scenario().time(so_far.step));
  observables_.write_row(so_far.step, row);

  const double stepping = so_far.seconds.stepping - previous_seconds_.stepping;
  timing_.write_row(
      so_far.step,
      {so_far.seconds.earlier + wall_.seconds(), stepping, so_far.seconds.observing - previous_seconds_.observing,
       so_far.seconds.output - previous_seconds_.output, rate(so_far.updates - previous_updates_, stepping)});
  previous_updates_ = so_far.updates;
  previous_seconds_ = so_far.seconds;
}

void Recorder::snapshot_due(std::size_t stream, sets::FrameSampler& sampler, Int64 step) {
  if (const io::Shape widths = sampler.widths(); !widths.empty())
    sampler.set_format(streams_[stream]->make_room(widths));
  const auto sample = [&](const auto& destination) {
    sampler.sample(job_.device(), staging_, step, job_.scenario().time(step), destination);
  };
  streams_[stream]->write({sample, sample});
}

void Recorder::paused(bool is_at_end) {
  if (is_at_end) return checkpoints_.write_last();
  std::size_t backlog = 0;
  for (const auto& stream : streams_) {
    stream->check();
    backlog += stream->backlog();
  }
  checkpoints_.offer(backlog);
}

// An engine may make closing checks here, which the last observation must show.
void Recorder::ended() {
  if (!std::exchange(has_ended_, true)) job_.engine().close_output();
}

void Recorder::flush() {
  for (const auto& stream : streams_) stream->flush();
}

void Recorder::finish() {
  for (const auto& stream : streams_) stream->finish();
  if (parallel::is_root()) job_.tables().write(folder_);
  ended();
  checkpoints_.finish();
}

void Recorder::keep(io::StateArchive& archive) {
  keep_run(archive, job_, outcome_);
  double wall_seconds = outcome_.seconds.earlier + wall_.seconds();
  archive.value("wall time", wall_seconds);
  archive.value("updates at the last row", previous_updates_);
  archive.value("seconds at the last row", previous_seconds_);
  observables_.keep(archive);
  timing_.keep(archive);
  for (const auto& stream : streams_) stream->keep(archive);
  if (!archive.is_restoring()) return;
  outcome_.seconds.earlier = wall_seconds;
  progress_.resume_at(outcome_.step);
}

void Recorder::copy_closing_frames(const std::filesystem::path& folder, Int64 step) const {
  const Job::Stage& stage = job_.stages()[outcome_.stages.size() - 1];
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    if (!stage.streams[i].cadence.is_due(step)) streams_[i]->file().copy_last_frame(folder);
  }
}

}  // namespace sim::run
