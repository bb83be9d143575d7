#pragma once

#include <filesystem>
#include <optional>

#include "core/files.hpp"
#include "run/run_record.hpp"

namespace sim::run {

// The folder of one run, held against other processes. Nothing in it is ever overwritten or deleted.
class OutputFolder {
 public:
  // Refuses a folder that holds the input, something other than a run, or a run that is still going.
  OutputFolder(const std::filesystem::path& path, const std::vector<std::filesystem::path>& inputs);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const std::optional<RecordSummary>& earlier_run() const { return earlier_run_; }

  // Leaves the folder there and empty. An earlier run moves to PATH.1, PATH.2...
  void make_ready();

 private:
  void hold();

  std::filesystem::path path_;
  std::optional<File> lock_;
  std::optional<RecordSummary> earlier_run_;
};

}  // namespace sim::run
