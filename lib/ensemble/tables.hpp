#pragma once

#include <optional>

#include "ensemble/state.hpp"
#include "io/growing_file.hpp"

namespace sim::ensemble {

// events.csv and systems.csv, and the counts that sum them up. All calls are collective.
class Tables {
 public:
  Tables(const Roster& roster, std::filesystem::path folder);

  void write_events(const std::vector<Event>& events);
  void write_systems(Device& device, const State& state, const Constants& constants);
  void keep(io::StateArchive& archive);
  [[nodiscard]] std::vector<std::string> summary() const;

 private:
  [[nodiscard]] std::string header() const;
  void write_row(std::string& row, const Record& record, const Constants& constants) const;

  const Roster& roster_;
  std::filesystem::path folder_;
  io::GrowingFile events_;
  std::vector<std::string> cause_cells_;
  std::vector<Int64> statuses_;  // how many systems have each
  Int64 event_count_ = 0;
};

}  // namespace sim::ensemble
