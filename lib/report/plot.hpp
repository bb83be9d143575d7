#pragma once

#include "report/markup.hpp"

namespace sim::report {

struct Curve {
  std::string name;
  std::vector<double> x;
  std::vector<double> y;  // a gap where either is NaN
};

struct Plot {
  std::string title;
  std::string x_label;
  std::vector<Curve> curves;
  bool has_equal_scales = false;
};

// A value for each point of a grid, whose lines need not be evenly spaced.
struct Map {
  std::string title;
  std::string x_label;
  std::string y_label;
  std::vector<double> x;
  std::vector<double> y;
  std::vector<double> values;  // y runs fastest
  ColourScale scale;
};

void add_plot(const Element& parent, const Plot& plot);
void add_map(const Element& parent, const Map& map);

}  // namespace sim::report
