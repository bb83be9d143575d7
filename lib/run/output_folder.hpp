#pragma once

#include <filesystem>
#include <optional>

#include "core/files.hpp"
#include "run/run_record.hpp"

namespace sim::run {

// The folder of one run, held against other processes by the root. Building one and make_ready() are collective, and
// the later calls are for the root alone.
class OutputFolder {
 public:
  // The members of a sweep share its folder.
  enum class Hold { alone, shared };

  // Refuses a folder that holds the input, something other than a run, or a run that is still going.
  OutputFolder(const std::filesystem::path& path, const std::vector<std::filesystem::path>& inputs,
               Hold how = Hold::alone);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] const std::optional<RecordSummary>& earlier_run() const { return earlier_run_; }

  // Leaves the folder there and empty. An earlier run moves to PATH.1, PATH.2...
  void make_ready();
  // Copies a finished run's record and tables to `earlier-ends/STEP`, and returns that.
  [[nodiscard]] std::filesystem::path preserve_end() const;
  // Those that a killed run left half written.
  void remove_drafts() const;
  // Sets space aside, so that the record can be written even on a full disk.
  void reserve_room() const;
  void release_room() const;

 private:
  void hold();
  void clear();
  void share_record();

  std::filesystem::path path_;
  Hold how_;
  std::optional<File> lock_;
  std::optional<RecordSummary> earlier_run_;
};

}  // namespace sim::run
