#pragma once

#include <filesystem>
#include <future>

#include "io/state_archive.hpp"

// A checkpoint is a header, then each piece as its name and its bytes, then checksums of all that. Each rank
// writes its own parts of the one file, and all calls here are collective.
namespace sim::io {

// Names every piece of a run's state.
using Keep = std::function<void(StateArchive&)>;

// Where a folder's checkpoints are, the newest first.
std::array<std::filesystem::path, 2> checkpoint_paths(const std::filesystem::path& folder);

class CheckpointDraft;

// Writes each checkpoint to the side, and then renames it. The one before is kept.
class CheckpointWriter {
 public:
  CheckpointWriter(std::filesystem::path folder, Keep keep);
  CheckpointWriter(const CheckpointWriter&) = delete;
  CheckpointWriter& operator=(const CheckpointWriter&) = delete;
  ~CheckpointWriter();

  // How large this rank's part of a checkpoint would be now.
  [[nodiscard]] std::size_t bytes() const;
  // How long the last took to write, or 0.
  [[nodiscard]] double seconds() const { return seconds_; }
  // Throws if the last write failed.
  bool is_busy();

  // Takes host memory for start() on another thread, so that stepping need not wait for its pages.
  void prepare();
  // Returns once the state is copied to the host, and writes it on another thread. With too little memory for that, it
  // does as write() does.
  void start();
  // Returns once the checkpoint is on the disk. The state passes through the host a piece at a time.
  void write();
  void finish();

 private:
  std::filesystem::path folder_;
  Keep keep_;
  std::vector<std::byte> copy_;
  double seconds_ = 0;
  std::unique_ptr<CheckpointDraft> draft_;  // that is being written
  std::future<double> work_;                // gives the seconds that a write took
};

// A checkpoint that has passed its checksum.
class CheckpointReader : public StateArchive {
 public:
  // Throws a StateMismatch that says what is wrong with the file.
  explicit CheckpointReader(const std::filesystem::path& path);

  // If this throws a StateMismatch, no file has been changed.
  void restore(const Keep& keep);

 private:
  Bytes open_piece(const std::string& name, std::size_t bytes) override;
  Bytes take(std::size_t bytes);
  Bytes take_counted();

  Buffer mapped_;
  Bytes unread_;
};

}  // namespace sim::io
