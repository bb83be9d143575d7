#pragma once

#include "run/scenario.hpp"

namespace sim::run {

struct Benchmark {
  std::string scenario;
  const EngineKind* engine;
  std::string backend;
  std::string device;
  Int64 elements;
  Int64 steps;
  std::vector<double> rates;  // of each run, in element updates a second

  [[nodiscard]] double median() const;
};

// Runs a scenario several times and writes nothing. The rate is that of its last stage.
Benchmark benchmark(const Request& request, int runs);

std::string to_json(const std::vector<Benchmark>& benchmarks);

}  // namespace sim::run
