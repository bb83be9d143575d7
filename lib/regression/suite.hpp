#pragma once

#include "run/scenario.hpp"

// Runs many scenarios, and judges each.
namespace sim::regression {

struct SuiteRequest {
  std::vector<std::string> paths;
  std::filesystem::path output = "out/test";
  std::filesystem::path baseline;
  int jobs = 1;
  bool is_strict = false;  // a warning fails a scenario, and so does having nothing to check
  run::Request each;
};

struct Case {
  std::filesystem::path scenario;
  std::string name;  // of its folder, in the output and the baseline
  ExitStatus status = ExitStatus::done;
  double seconds = 0;
  std::string summary;  // one line
  std::string log;
};

// Under the request's paths, in order. Throws if a path has none.
std::vector<Case> find_cases(const SuiteRequest& request);

// Each runs in a process of its own. `on_verdict` is called for one at a time, as they finish.
void run_cases(const SuiteRequest& request, std::vector<Case>& cases,
               const std::function<void(const Case&)>& on_verdict);

}  // namespace sim::regression
