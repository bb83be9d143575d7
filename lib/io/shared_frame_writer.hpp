#pragma once

#include <future>
#include <map>

#include "core/stopwatch.hpp"
#include "io/frame_sink.hpp"

namespace sim::io {

// Several ranks each write their parts of a frame into the one file, and wait for the disk on another thread. Only the
// root knows that file's structure. All calls are collective.
class SharedFrameWriter : public FrameSink {
 public:
  SharedFrameWriter(const std::filesystem::path& folder, const FrameFormat& format, std::size_t expected_frames)
      : FrameSink(folder, format, expected_frames), folder_(folder), format_(format) {}

  const FrameFormat& make_room(const Shape& widths) override;
  void write(const Source& source) override;
  void check() override;
  void flush() override;
  void finish() override;
  std::size_t backlog() override;
  void keep(StateArchive& archive) override;

 private:
  // Work for any thread.
  [[nodiscard]] std::function<void()> syncing() const;
  void sync_now();
  void commit(std::size_t frames);

  std::filesystem::path folder_;
  FrameFormat format_;
  std::map<std::string, std::shared_ptr<const File>> segments_;
  std::size_t written_ = 0;  // by all ranks
  std::size_t being_synced_ = 0;
  std::size_t committed_ = 0;
  Stopwatch since_commit_;
  double commit_seconds_ = 0;
  std::shared_future<void> sync_;  // one that failed stays, to fail again
};

}  // namespace sim::io
