#pragma once

#include "io/checkpoint_file.hpp"
#include "run/stop.hpp"

namespace sim::run {

// Decides when a run saves itself, and when it stops.
class Checkpoints {
 public:
  // With no `period`, only a run that stops early has a checkpoint.
  Checkpoints(const std::filesystem::path& folder, io::Keep keep, std::optional<double> period,
              const Deadline& deadline);

  // At a moment when the state can be saved. `backlog` is the bytes of output that have yet to reach the disk.
  void offer(std::size_t backlog);
  // The one from which a finished run is extended. If it fails, the results still get their chance to be written.
  void write_last();
  // Waits for any that is being written, and throws if one failed.
  void finish();

 private:
  [[nodiscard]] double seconds_to_stop(std::size_t backlog, bool is_busy);

  io::CheckpointWriter writer_;
  std::optional<double> period_;
  const Deadline& deadline_;
  Stopwatch since_checkpoint_;
  Stopwatch since_offer_;
  double longest_stride_ = 0;  // in seconds, between offers
  std::size_t bytes_ = 0;
  bool is_prepared_ = false;
  std::exception_ptr last_failure_;
};

}  // namespace sim::run
