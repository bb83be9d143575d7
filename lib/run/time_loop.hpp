#pragma once

#include "run/job.hpp"
#include "run/outcome.hpp"

namespace sim::run {

// Hears what a run produces. The default ignores it all.
class Listener {
 public:
  Listener() = default;
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  virtual ~Listener() = default;

  virtual void observed(const Outcome& /*so_far*/, const std::vector<double>& /*values*/) {}
  virtual void snapshot_due(std::size_t /*stream*/, sets::FrameSampler& /*sampler*/, Int64 /*step*/) {}
  virtual void progressed(const Outcome& /*so_far*/) {}
  // A moment at which the run can be saved, or stopped by an exception. `is_at_end` if no step is to follow.
  virtual void paused(bool /*is_at_end*/) {}
  // No step or checkpoint is to follow, but the last observation may. It can be called again.
  virtual void ended() {}
};

// Runs a job whose engine has started, or goes on with one that was restored. `outcome` is kept up to date, so it holds
// even if this throws.
void run_stages(Job& job, Listener& listener, Outcome& outcome);

// Saves a run that is paused, or restores it into a job whose engine has only started.
void keep_run(io::StateArchive& archive, Job& job, Outcome& outcome);

}  // namespace sim::run
