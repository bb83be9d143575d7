#pragma once

#include "sets/engine.hpp"

namespace sim::ensemble {

// The `dt` of a run whose methods are all adaptive. It only counts time, so it is one that every output falls on.
sets::StepLimit choose_tick(const scenario::Stages& stages);

// The time after a number of the run's steps.
class Clock {
 public:
  Clock(const scenario::Stages& stages, Int64 most_steps);

  [[nodiscard]] double time(Int64 step) const;
  [[nodiscard]] double origin(std::size_t stage) const {
    return stages_[stage].origin().value_or(scenario::Stage::Origin{}).time;
  }
  [[nodiscard]] Int64 origin_step(std::size_t stage) const {
    return stages_[stage].origin().value_or(scenario::Stage::Origin{}).step;
  }
  [[nodiscard]] double duration() const { return duration_; }
  [[nodiscard]] bool has_ended(Int64 step) const { return step == most_steps_; }

 private:
  const scenario::Stages& stages_;
  Int64 most_steps_;
  bool is_dt_given_;
  double duration_;
};

}  // namespace sim::ensemble
