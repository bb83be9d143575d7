#include "particles/outline.hpp"

#include <cmath>
#include <numeric>

namespace sim::particles {
namespace {

constexpr int sample_size = 256;

// Steps by the golden ratio fall in with no crystal's period.
std::vector<Spot> sample_spots(const State& state) {
  const Spots all = state.spots();
  std::vector<Spot> sample(std::min(divide_up(sample_size, parallel::size()), state.count));
  for (UInt32 i = 0; i < sample.size(); ++i) {
    const auto slot = static_cast<int>(UInt64{i * 0x9E3779B9U} * state.count >> 32);
    const auto words = download_values<UInt32>(state.device, all.rows.row(slot), 2 * all.step + 1);
    for (std::size_t axis = 0; axis < 3; ++axis) sample[i][axis] = words[axis * all.step];
  }
  return parallel::concatenate(sample);
}

// The axis is cut into stretches that hold equally many. The longest are left out, since they may span empty space.
double filled_length(std::vector<Spot> sample, int axis) {
  constexpr std::size_t stretches = 16;
  constexpr int counted = 12;
  std::ranges::sort(sample, {}, [axis](const Spot& spot) { return spot[axis]; });
  const auto cut = [&](std::size_t number) { return sample[number * (sample.size() - 1) / stretches][axis]; };
  std::array<double, stretches> lengths{};
  for (std::size_t i = 0; i < stretches; ++i) lengths.at(i) = cut(i + 1) - cut(i);
  std::ranges::sort(lengths);
  return std::accumulate(lengths.begin(), lengths.begin() + counted, 0.0) * stretches / counted;
}

}  // namespace

void Outline::review() {
  const bool is_recounted = state_.total / 2 > sampled_among_ || state_.total < sampled_among_ / 2;
  if (state_.total < 2 * sample_size || (!is_recounted && state_.step < 2 * sampled_at_ + 1000)) return;
  const std::vector<Spot> sample = sample_spots(state_);
  for (int axis = 0; axis < 3; ++axis) spots_.at(axis) = filled_length(sample, axis);
  sampled_at_ = state_.step;
  sampled_among_ = state_.total;
}

void Outline::keep(io::StateArchive& archive) {
  archive.value("outline", spots_);
  archive.value("outlined at", sampled_at_);
  archive.value("outlined among", sampled_among_);
}

double Outline::cells(int axis, double width) const {
  if (sampled_among_ == 0) return std::numeric_limits<double>::infinity();
  return std::max(spots_.at(axis) * state_.spot_length(axis) / width, 1.0);
}

double Outline::uncrowded(double width) const {
  constexpr double most_in_a_cell = 512;
  if (std::ranges::max(spots_) == 0) return width;
  while (state_.total > most_in_a_cell * cells(0, width) * cells(1, width) * cells(2, width)) width /= 2;
  return width;
}

}  // namespace sim::particles
