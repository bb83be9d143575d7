#pragma once

#include <filesystem>

#include "run/job.hpp"
#include "run/outcome.hpp"

namespace sim::run {

constexpr const char* record_name = "run.json";

// What a later command needs to know of an earlier run.
struct RecordSummary {
  std::string identity;
  std::optional<ExitStatus> finished_with;
};

// Nothing if the folder has no record that sim wrote.
std::optional<RecordSummary> read_record(const std::filesystem::path& folder);

// Equal for two runs if repeating the first could give nothing new.
std::string identity_of(const Scenario& scenario, const Device& device);

struct WallTimes {
  double total = 0;
  double setup = 0;  // before the first step, compiling aside
};

void write_record(const std::filesystem::path& folder, const Job& job, const Outcome& outcome, const WallTimes& times,
                  bool is_running);

}  // namespace sim::run
