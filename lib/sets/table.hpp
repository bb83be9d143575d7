#pragma once

#include <functional>

#include "device/program.hpp"

namespace sim::sets {

constexpr Int64 most_table_rows = 100'000;

// How one stage adds to one of `observe.tables`.
struct TablePlan {
  std::vector<std::string> columns;
  int rows;
  // The numbers of one observation, which are averaged over all.
  std::function<std::vector<double>(double step)> measure;
  // A row is its place, and then its values.
  std::function<std::vector<double>(int row)> place;
  std::function<std::vector<double>(const std::vector<double>& means, int row)> values;
  std::vector<Program> programs;
};

}  // namespace sim::sets
