#pragma once

#include "run/judge.hpp"

namespace sim::run {

struct Seconds {
  double stepping = 0;
  double observing = 0;
  double output = 0;
  double earlier = 0;  // all that earlier commands took, up to the checkpoint that this one resumed from
};

// How far a run has come, and what it found.
struct Outcome {
  struct Stage {
    Int64 steps = 0;
    double updates = 0;
    double stepping_seconds = 0;
    std::optional<bool> until_met;
  };

  Int64 step = 0;
  Int64 goal = 0;  // the step that the engine is advancing to
  double updates = 0;
  Seconds seconds;
  std::vector<Stage> stages;
  std::vector<Result> results;
  std::vector<Verdict> verdicts;
  std::vector<Int64> resumed_at;
  std::string failure;  // why it did not reach its end
  std::string stopped_by;
  ExitStatus exit_status = ExitStatus::done;
};

// Element updates for each second of stepping.
inline double rate(double updates, double seconds) { return updates > 0 ? updates / seconds : 0; }

}  // namespace sim::run
