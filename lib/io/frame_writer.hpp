#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "device/device.hpp"
#include "io/frame_sink.hpp"

namespace sim::io {

// Writes frames on its own thread, while stepping goes on. A failure there is thrown from the next call.
class FrameWriter : public FrameSink {
 public:
  FrameWriter(Device& device, const std::filesystem::path& folder, const FrameFormat& format,
              std::size_t expected_frames);
  FrameWriter(const FrameWriter&) = delete;
  FrameWriter& operator=(const FrameWriter&) = delete;
  ~FrameWriter() override;

  // The most that it holds on the host.
  static std::size_t memory(const FrameFormat& format, std::size_t expected_frames);

  const FrameFormat& make_room(const Shape& widths) override;
  // Waits for a free frame if the disk is behind.
  void write(const Source& source) override;
  void check() override;
  void flush() override { await_commit(filled_); }
  void finish() override;
  std::size_t backlog() override;
  void keep(StateArchive& archive) override;

 private:
  void await_commit(std::size_t frames);
  void work();
  void stop();
  [[nodiscard]] std::span<std::byte> slot(std::size_t frame) const;

  Device& device_;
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
