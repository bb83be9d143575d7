#include "particles/spread.hpp"

#include <fmt/core.h>

#include "particles/kernels/persistent.hpp"

namespace sim::particles {
namespace {

constexpr int most_for_whole_warps = 4096;
constexpr int most_to_spread = 300'000;

// The turns of each way, in quarters of the best guess.
constexpr std::array quarters{4, 8, 2, 1};

}  // namespace

Spread::Spread(const State& state, int usual_team_size, bool count_changes)
    : state_(state),
      workers_(state.device.workers()),
      team_size_(usual_team_size >= 8 && state.count <= most_for_whole_warps && !count_changes ? warp_size
                                                                                               : usual_team_size),
      count_changes_(count_changes),
      is_possible_(state.count <= most_to_spread) {}

int Spread::most_resident() const { return workers_ * most_persistent_threads; }

int Spread::turns() const {
  int guess = 1;
  while (guess < team_size_ && Int64{state_.covered()} * team_size_ / guess > most_resident()) guess *= 2;
  return is_possible_ ? std::clamp(guess * quarters.at(way_) / 4, 1, team_size_) : team_size_;
}

std::optional<LaunchShape> Spread::persistent_shape() const {
  if (!is_possible_ || threads() > most_resident() || threads() == 0) return std::nullopt;
  constexpr int fewest = 4 * warp_size;
  const int in_block = std::max(round_up(divide_up(threads(), workers_), warp_size), fewest);
  return LaunchShape{.blocks = divide_up(threads(), in_block), .threads = in_block, .is_persistent = true};
}

void Spread::start_tuning(const std::string& job) {
  if (!is_possible_ || count_changes_) return;
  tuner_.emplace(state_.device, fmt::format("{}\n{}", state_.count, job), std::ssize(quarters));
  way_ = tuner_->best();
}

void Spread::tune(Int64 steps, const std::function<Int64(Int64)>& take_steps) {
  // Trials are all of one length, since each also pays for a wait.
  constexpr Int64 trial_steps = 6;
  if (!tuner_ || !tuner_->is_trying() || steps < trial_steps) {
    take_steps(steps);
    return;
  }
  tuner_->try_next([&](int way) {
    way_ = way;
    return static_cast<double>(take_steps(trial_steps));
  });
  way_ = tuner_->best();
}

}  // namespace sim::particles
