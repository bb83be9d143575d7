#include "io/frame_writer.hpp"

#include <algorithm>

namespace sim::io {
namespace {

// Small frames queue up, so that many share the cost of one commit.
std::size_t slots_for(const FrameFormat& format, std::size_t expected_frames) {
  constexpr std::size_t queue_bytes = std::size_t{32} << 20;
  return std::clamp<std::size_t>(std::min(queue_bytes / format.bytes(), expected_frames), 1, 256);
}

}  // namespace

FrameWriter::FrameWriter(Device& device, const std::filesystem::path& folder, const FrameFormat& format,
                         std::size_t expected_frames)
    : FrameSink(folder, format, expected_frames),
      device_(device),
      frame_bytes_(format.bytes()),
      slots_(slots_for(format, expected_frames)),
      ring_(device.allocate_host(slots_ * frame_bytes_)),
      thread_([this] { work(); }) {}

FrameWriter::~FrameWriter() { stop(); }

std::size_t FrameWriter::memory(const FrameFormat& format, std::size_t expected_frames) {
  return slots_for(format, expected_frames) * format.bytes();
}

const FrameFormat& FrameWriter::make_room(const Shape& widths) {
  const Shape room = room_for(widths, filled_);
  if (room == file_.format().widths && frame_bytes_ == file_.format().bytes()) return file_.format();
  await_commit(filled_);
  const std::scoped_lock lock(mutex_);
  if (room != file_.format().widths) file_.widen(room);
  frame_bytes_ = file_.format().bytes();
  slots_ = slots_for(file_.format(), expected_frames_);
  ring_ = {};
  ring_ = device_.allocate_host(slots_ * frame_bytes_);
  return file_.format();
}

void FrameWriter::write(const Source& source) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return failure_ || filled_ - written_ < slots_; });
  if (failure_) std::rethrow_exception(failure_);
  lock.unlock();
  source.whole(slot(filled_));
  lock.lock();
  ++filled_;
  changed_.notify_all();
}

void FrameWriter::finish() {
  stop();
  if (failure_) std::rethrow_exception(failure_);
  file_.finish(widest_);
}

void FrameWriter::check() { await_commit(0); }

std::size_t FrameWriter::backlog() {
  const std::scoped_lock lock(mutex_);
  return (filled_ - committed_) * frame_bytes_;
}

void FrameWriter::keep(StateArchive& archive) {
  const std::size_t frames = keep_frames(archive, filled_);
  if (!archive.is_restoring()) return archive.on_commit([this, frames] { await_commit(frames); });
  archive.on_commit([this, frames] {
    const std::scoped_lock lock(mutex_);
    file_.reopen(frames);
    filled_ = written_ = committed_ = frames;
  });
}

void FrameWriter::await_commit(std::size_t frames) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return failure_ || committed_ >= frames; });
  if (failure_) std::rethrow_exception(failure_);
}

void FrameWriter::work() {
  std::unique_lock lock(mutex_);
  try {
    while (true) {
      changed_.wait(lock, [&] { return stopping_ || written_ < filled_; });
      const std::size_t end = filled_;
      if (written_ == end) return;
      lock.unlock();
      for (std::size_t frame = written_; frame < end; ++frame) file_.append(slot(frame));
      lock.lock();
      written_ = end;
      changed_.notify_all();
      lock.unlock();
      file_.commit();
      lock.lock();
      committed_ = end;
      changed_.notify_all();
    }
  } catch (...) {
    lock.lock();
    failure_ = std::current_exception();
    changed_.notify_all();
  }
}

void FrameWriter::stop() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

std::span<std::byte> FrameWriter::slot(std::size_t frame) const {
  return {ring_.data() + frame % slots_ * frame_bytes_, frame_bytes_};
}

}  // namespace sim::io
