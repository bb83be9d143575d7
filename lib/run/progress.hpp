#pragma once

#include "core/stopwatch.hpp"
#include "run/job.hpp"
#include "run/outcome.hpp"

namespace sim::run {

// A bar on a terminal. In a log, plain lines that grow rarer as the run goes on.
class Progress {
 public:
  explicit Progress(const Job& job);

  void resume_at(Int64 step) { first_step_ = step; }
  void update(const Outcome& so_far);

 private:
  const Job& job_;
  bool draws_bar_;
  Stopwatch stopwatch_;
  double next_report_;
  Int64 first_step_ = 0;
};

std::string format_rate(double updates_per_second, const EngineKind& engine);

}  // namespace sim::run
