#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "device/device.hpp"
#include "io/frame_file.hpp"

namespace sim::io {

// Writes frames on its own thread, while stepping goes on. A failure there is thrown from the next call.
class FrameWriter {
 public:
  FrameWriter(Device& device, const std::filesystem::path& folder, const FrameFormat& format,
              std::size_t expected_frames);
  FrameWriter(const FrameWriter&) = delete;
  FrameWriter& operator=(const FrameWriter&) = delete;
  ~FrameWriter();

  // The most that it holds on the host.
  static std::size_t memory(const FrameFormat& format, std::size_t expected_frames);

  // Before each frame whose rows may change their length. Returns the format that it must have.
  const FrameFormat& make_room(const Shape& widths);
  // Calls `fill` with a free frame, waiting for one if the disk is behind.
  void write(const std::function<void(std::span<std::byte>)>& fill);
  void finish();
  // Throws if a write has failed.
  void check();
  // The bytes that have yet to reach the disk.
  std::size_t backlog();
  // A checkpoint waits for the frames before it, and restoring drops those after it.
  void keep(StateArchive& archive);
  [[nodiscard]] const FrameFile& file() const { return file_; }

 private:
  void await_commit(std::size_t frames);
  void work();
  void stop();
  [[nodiscard]] std::span<std::byte> slot(std::size_t frame) const;

  Device& device_;
  FrameFile file_;
  std::size_t expected_frames_;
  Shape widest_;  // of the frames so far
  std::size_t frame_bytes_;
  std::size_t slots_;
  Buffer ring_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t filled_ = 0;
  std::size_t written_ = 0;
  std::size_t committed_ = 0;
  bool stopping_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace sim::io
