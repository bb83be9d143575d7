#pragma once

#include "device/device.hpp"

namespace sim {

// Finds the fastest of some ways to launch that all give the same bits, by trying each on a few of the run's own steps.
// The choice is kept beside the kernels, so later runs of the job make no trials.
class Tuner {
 public:
  // `job` tells this work from all other. Way 0 is the best guess, and stays unless another is clearly faster.
  Tuner(Device& device, const std::string& job, int ways);

  [[nodiscard]] bool is_trying() const { return trials_ < rounds * std::ssize(costs_); }
  // The fastest way so far.
  [[nodiscard]] int best() const { return best_; }
  // The way that the next trial takes.
  [[nodiscard]] int next() const { return static_cast<int>(trials_ % costs_.size()); }

  // Times `work(way)`, which returns how much it did.
  void try_next(const std::function<double(int way)>& work);

 private:
  // The first also loads kernels and warms caches.
  static constexpr int rounds = 3;

  Device& device_;
  std::string job_;
  std::vector<double> costs_;
  int trials_ = 0;
  int best_ = 0;
};

}  // namespace sim
