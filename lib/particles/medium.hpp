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
inline bool are_carried(const scenario::Stage& stage) {
  const scenario::Setting method = stage["particles"]["coupling"]["method"];
  return method.is_given() && (method.is("tracer") || method.is("immersed_boundary"));
}

}  // namespace sim::particles
