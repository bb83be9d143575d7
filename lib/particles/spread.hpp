#pragma once

#include "device/tuner.hpp"
#include "particles/state.hpp"

namespace sim::particles {

constexpr int warp_size = 32;

// How a GPU's threads share the particles' lists. The size of a team decides the order of its sums, so it follows from
// the scenario alone. How many particles a team takes changes no bit, so it follows the count, and is tuned.
class Spread {
 public:
  Spread(const State& state, int usual_team_size, bool count_changes);

  [[nodiscard]] int team_size() const { return team_size_; }
  // Whether a team may ever take fewer particles than it has threads.
  [[nodiscard]] bool is_possible() const { return is_possible_; }
  [[nodiscard]] int turns() const;
  [[nodiscard]] int threads() const { return state_.covered() * (team_size_ / turns()); }
  // If the GPU holds all those threads at once, in one block for each multiprocessor.
  [[nodiscard]] std::optional<LaunchShape> persistent_shape() const;

  // `job` tells these kernels from all others.
  void start_tuning(const std::string& job);
  // Calls `take_steps` with at most `steps`. It returns how many it took.
  void tune(Int64 steps, const std::function<Int64(Int64 most)>& take_steps);

 private:
  [[nodiscard]] int most_resident() const;

  const State& state_;
  int workers_;
  int team_size_;
  bool count_changes_;
  bool is_possible_;
  std::optional<Tuner> tuner_;
  int way_ = 0;
};

}  // namespace sim::particles
