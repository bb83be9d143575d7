#pragma once

#include <optional>
#include <string>

#include "core/error.hpp"
#include "core/stopwatch.hpp"

// The reasons for a run to stop before its end: signals, and the wall clock.
namespace sim::run {

// Thrown once the checkpoint is written. Its text is the reason.
class Stopped : public Error {
 public:
  explicit Stopped(const std::string& reason) : Error(ExitStatus::stopped, reason) {}
};

// Makes SIGTERM, SIGUSR1 and SIGINT end the process with the status `stopped`.
void exit_on_signals();

// While one lives, those signals only leave a note, so that the run can save itself. A second SIGINT does not wait.
class SignalDeferral {
 public:
  SignalDeferral();
  SignalDeferral(const SignalDeferral&) = delete;
  SignalDeferral& operator=(const SignalDeferral&) = delete;
  ~SignalDeferral();
};

// Collective. The name of one that left a note on any rank.
std::optional<std::string> caught_signal();

// In seconds, from text such as 1h30m, 45s, 45, 1:30:00 or 2-12:00:00.
std::optional<double> parse_duration(const std::string& text);

// The nearer of --walltime and SLURM_JOB_END_TIME.
class Deadline {
 public:
  // Counts from now. `walltime` is empty if it was not given.
  explicit Deadline(const std::string& walltime);

  // Whether there is only just time left for work that should take this long.
  [[nodiscard]] bool is_near(double seconds) const;

 private:
  Stopwatch clock_;
  std::optional<double> allowed_;
};

}  // namespace sim::run
