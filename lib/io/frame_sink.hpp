#pragma once

#include "io/frame_file.hpp"

namespace sim::io {

// Takes a run's frames to their file.
class FrameSink {
 public:
  // The two ways to get one frame.
  struct Source {
    std::function<void(std::span<std::byte>)> whole;
    std::function<void(const PutInFrame&)> own_parts;
  };

  FrameSink(const FrameSink&) = delete;
  FrameSink& operator=(const FrameSink&) = delete;
  virtual ~FrameSink() = default;

  // Before each frame whose rows may change their length. Returns the format that it must have.
  virtual const FrameFormat& make_room(const Shape& widths) = 0;
  virtual void write(const Source& source) = 0;
  // Between steps. Throws if a write has failed.
  virtual void check() = 0;
  // Returns once the frames so far are in the file.
  virtual void flush() = 0;
  virtual void finish() = 0;
  // The bytes that have yet to reach the disk.
  virtual std::size_t backlog() = 0;
  // A checkpoint waits for the frames before it, and restoring drops those after it.
  virtual void keep(StateArchive& archive) = 0;
  [[nodiscard]] const FrameFile& file() const { return file_; }

 protected:
  FrameSink(const std::filesystem::path& folder, const FrameFormat& format, std::size_t expected_frames)
      : file_(folder, format, expected_frames), expected_frames_(expected_frames) {}

  // The widths that the file needs to take these after so many frames.
  Shape room_for(const Shape& widths, std::size_t frames) {
    widest_.resize(widths.size());
    Shape room = file_.format().widths;
    for (std::size_t i = 0; i < widths.size(); ++i) {
      widest_[i] = std::max(widest_[i], widths[i]);
      // With room to spare, all the rewriting comes to a few times the file.
      if (widths[i] > room[i]) room[i] = frames + 1 == expected_frames_ ? widths[i] : widths[i] + widths[i] / 2;
    }
    return room;
  }

  // Returns the number that was saved.
  std::size_t keep_frames(StateArchive& archive, std::size_t frames) {
    archive.value("frames", frames);
    archive.list("widest frame", widest_);
    if (archive.is_restoring() && parallel::is_root()) file_.require_frames(frames);
    return frames;
  }

  FrameFile file_;
  std::size_t expected_frames_;
  Shape widest_;  // of the frames so far
};

}  // namespace sim::io
