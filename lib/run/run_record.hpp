#pragma once

#include <filesystem>

#include "parallel/exchange.hpp"
#include "run/job.hpp"
#include "run/outcome.hpp"

namespace sim::run {

constexpr const char* record_name = "run.json";

// What a later command needs to know of an earlier run, or of a sweep.
struct RecordSummary {
  std::string status;
  std::optional<ExitStatus> exit_status;
  std::string error;
  std::string version;
  std::string backend;
  std::string device;
  Int64 steps = 0;
  double time = 0;
  double seconds = 0;
  std::vector<Result> phases;  // the seconds of each
  std::vector<sets::Fact> derived;
  std::vector<Result> results;
  std::vector<Verdict> verdicts;

  // Of its scenario.
  std::string build;
  Digests digests;
  std::vector<Int64> stage_steps;
  EarlierClock clock;
  std::size_t members = 0;  // of a sweep
  std::size_t swept_keys = 0;

  [[nodiscard]] bool is_finished() const {
    return exit_status == ExitStatus::done || exit_status == ExitStatus::check_failed;
  }
};

// Nothing if the folder has no record that sim wrote.
std::optional<RecordSummary> read_record(const std::filesystem::path& folder);
std::optional<RecordSummary> parse_record(const std::string& text);

struct WallTimes {
  double total = 0;  // over all the commands that it took
  double setup = 0;  // before this command's first step, compiling aside
  double compile = 0;
};

// Collective.
void write_record(const std::filesystem::path& folder, const Job& job, const Outcome& outcome, const WallTimes& times,
                  const parallel::Traffic& traffic, bool is_running);

// With no `exit_status`, some member is still to finish.
std::string sweep_record(const ScenarioFile& file, std::optional<ExitStatus> exit_status);

}  // namespace sim::run
