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

// Whether the samples foretell these others, taken between them, well enough for their cycles to be counted.
bool foretells(const std::vector<Sample>& samples, const std::vector<Sample>& others);

}  // namespace sim::run
