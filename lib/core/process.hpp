#pragma once

#include <optional>
#include <string>
#include <vector>

namespace sim {

struct ProcessResult {
  bool succeeded = false;
  int status = 0;      // as a shell gives it: 128 + N after signal N
  std::string output;  // standard output and standard error together
};

// Runs a program with no shell. Returns nothing if it cannot be started.
std::optional<ProcessResult> run_process(std::vector<std::string> command);

// Empty if the variable is not set.
std::string environment_variable(const char* name);

}  // namespace sim
