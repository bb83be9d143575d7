#pragma once

#include "io/csv_writer.hpp"
#include "io/frame_sink.hpp"
#include "run/checkpoints.hpp"
#include "run/progress.hpp"
#include "run/time_loop.hpp"

namespace sim::run {

// Writes a run's tables, snapshots and checkpoints, and shows its progress.
class Recorder : public Listener {
 public:
  // `wall` has run since the command began.
  Recorder(Job& job, Outcome& outcome, const std::filesystem::path& folder, const Stopwatch& wall,
           const Deadline& deadline);

  void observed(const Outcome& so_far, const std::vector<double>& values) override;
  void snapshot_due(std::size_t stream, sets::FrameSampler& sampler, Int64 step) override;
  void progressed(const Outcome& so_far) override { progress_.update(so_far); }
  void paused(bool is_at_end) override;
  void ended() override;
  // One of these two comes last. A run that has stopped early leaves its files open to more.
  void flush();
  void finish();

  // All of the run: how far it has come, its state, and how much of each file is written.
  void keep(io::StateArchive& archive);
  // Before a finished run is extended: the frames that it has only because it ended at this step.
  void copy_closing_frames(const std::filesystem::path& folder, Int64 step) const;

 private:
  Job& job_;
  Outcome& outcome_;
  std::filesystem::path folder_;
  const Stopwatch& wall_;
  io::CsvWriter observables_;
  io::CsvWriter timing_;
  std::vector<std::unique_ptr<io::FrameSink>> streams_;
  Buffer staging_;
  Progress progress_;
  bool has_ended_ = false;
  double previous_updates_ = 0;
  Seconds previous_seconds_;
  Checkpoints checkpoints_;  // last, since one that is being written waits for the files
};

}  // namespace sim::run
