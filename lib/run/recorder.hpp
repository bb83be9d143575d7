#pragma once

#include "io/csv_writer.hpp"
#include "io/frame_writer.hpp"
#include "run/progress.hpp"
#include "run/time_loop.hpp"

namespace sim::run {

// Writes a run's tables and snapshots, and shows its progress.
class Recorder : public Listener {
 public:
  // `wall` has run since the command began.
  Recorder(Job& job, const std::filesystem::path& folder, const Stopwatch& wall);

  void observed(const Outcome& so_far, const std::vector<double>& values) override;
  void snapshot_due(std::size_t stream, sets::FrameSampler& sampler, Int64 step) override;
  void progressed(const Outcome& so_far) override { progress_.update(so_far); }
  void finish();

 private:
  Job& job_;
  std::filesystem::path folder_;
  const Stopwatch& wall_;
  io::CsvWriter observables_;
  io::CsvWriter timing_;
  std::deque<io::FrameWriter> streams_;
  Buffer staging_;
  Progress progress_;
  double previous_updates_ = 0;
  Seconds previous_seconds_;
};

}  // namespace sim::run
