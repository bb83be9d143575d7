#pragma once

#include <string_view>
#include <vector>

namespace sim::run {

struct Sample {
  double time;
  double value;
};

// `how` is one of the choices of `results.NAME.reduce`. NaN if the samples are too few, or if one that counts is NaN.
double reduce_series(std::string_view how, const std::vector<Sample>& samples);

}  // namespace sim::run
