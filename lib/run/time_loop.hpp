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
};

// Runs a job whose engine has started. `outcome` is kept up to date, so it holds even if this throws.
void run_stages(Job& job, Listener& listener, Outcome& outcome);

}  // namespace sim::run
