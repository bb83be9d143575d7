#pragma once

#include "scenario/stage.hpp"

namespace sim::particles {

// What the particles move through. It queues its own kernels around each of their steps, and those must do nothing at
// or past `Status::halt`. So a step that was queued may be asked for again.
class Medium {
 public:
  Medium() = default;
  Medium(const Medium&) = delete;
  Medium& operator=(const Medium&) = delete;
  virtual ~Medium() = default;

  virtual void before_step(std::int64_t step) = 0;
  // The step's results are the present arrays, and the next arrays hold what it started from.
  virtual void after_step(std::int64_t step) = 0;
};

// Whether a fluid sets the particles' velocities, so that forces do not.
bool are_carried(const scenario::Stage& stage);

// How many steps the particles take to each of the scenario's.
int read_substeps(const scenario::Stage& stage);
// A formula of the particles' steps, for observers and kernels, which count the scenario's.
formula::Expression on_scenario_clock(const formula::Expression& value, const scenario::Stage& stage);

}  // namespace sim::particles
