#include "run/series.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/kernels/math.hpp"

namespace sim::run {
namespace {

constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

template <class Term>
double average(const std::vector<Sample>& samples, Term term) {
  double sum = 0;
  for (const Sample& sample : samples) sum += term(sample);
  return sum / static_cast<double>(samples.size());
}

// From the first and last rise through the mean. A rise counts only after a fall well below it, so that ripples do not.
double frequency(const std::vector<Sample>& samples, double mean, double deviation) {
  std::vector<double> rises;
  bool has_fallen = false;
  for (std::size_t i = 1; i < samples.size(); ++i) {
    const Sample& before = samples[i - 1];
    const Sample& after = samples[i];
    has_fallen |= before.value < mean - deviation / 2;
    if (!has_fallen || after.value < mean) continue;
    rises.push_back(before.time + (after.time - before.time) * (mean - before.value) / (after.value - before.value));
    has_fallen = false;
  }
  return rises.size() < 2 ? undefined : static_cast<double>(rises.size() - 1) / (rises.back() - rises.front());
}

}  // namespace

double reduce_series(std::string_view how, const std::vector<Sample>& samples) {
  if (samples.empty()) return undefined;
  if (how == "last") return samples.back().value;
  if (how == "min" || how == "max") {
    double extreme = samples.front().value;
    for (const Sample& sample : samples)
      extreme = how == "min" ? minimum(extreme, sample.value) : maximum(extreme, sample.value);
    return extreme;
  }
  const double mean = average(samples, [](const Sample& sample) { return sample.value; });
  if (how == "mean") return mean;
  if (how == "slope") {
    const double middle = average(samples, [](const Sample& sample) { return sample.time; });
    return average(samples, [&](const Sample& sample) { return (sample.time - middle) * (sample.value - mean); }) /
           average(samples, [&](const Sample& sample) { return (sample.time - middle) * (sample.time - middle); });
  }
  const double deviation =
      std::sqrt(average(samples, [&](const Sample& sample) { return (sample.value - mean) * (sample.value - mean); }));
  return how == "std" ? deviation : frequency(samples, mean, deviation);
}

bool foretells(const std::vector<Sample>& samples, const std::vector<Sample>& others) {
  const double squared_miss = average(others, [&](const Sample& other) {
    const auto after = std::ranges::lower_bound(samples, other.time, {}, &Sample::time);
    if (after == samples.begin() || after == samples.end()) return 0.0;
    const Sample& before = after[-1];
    const double share = (other.time - before.time) / (after->time - before.time);
    return std::pow(other.value - std::lerp(before.value, after->value, share), 2);
  });
  // A sine misses by this much with about three samples to a cycle.
  return !(std::sqrt(squared_miss) > 0.4 * reduce_series("std", samples));
}

}  // namespace sim::run
