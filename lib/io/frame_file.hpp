#pragma once

#include <deque>
#include <span>

#include "core/files.hpp"
#include "io/frame_format.hpp"
#include "io/state_archive.hpp"

namespace sim::io {

// A snapshot file that survives a kill at any moment, which appending to HDF5 does not.
//
// Frames go into segments: HDF5 files whose metadata never changes after they are made. Until finish(), the file
// itself is an index of virtual datasets over the committed frames, and is only ever replaced whole.
class FrameFile {
 public:
  struct Place {
    std::filesystem::path file;
    std::vector<std::size_t> offsets;  // of its row in each series, and then of each fixed dataset
  };

  // If exactly `expected_frames` arrive, finishing copies nothing. An earlier run's frames are dropped when the first
  // arrives, unless they are reopened.
  FrameFile(const std::filesystem::path& folder, FrameFormat format, std::size_t expected_frames);

  // Throws a StateMismatch unless this many frames are on the disk.
  void require_frames(std::size_t frames) const;
  // Goes on from the first frames of an earlier run, finished or not.
  void reopen(std::size_t frames);
  // Writes the last frame of a finished file to a file of its own in another folder.
  void copy_last_frame(const std::filesystem::path& folder) const;

  [[nodiscard]] const FrameFormat& format() const { return format_; }
  // Writes the frames so far again, in rows of other widths.
  void widen(const Shape& widths);
  void append(std::span<const std::byte> frame);
  // For ranks that write a frame together: the place of the next, which they must fill before it is committed.
  Place reserve();
  // Forgets those that were reserved, but never filled.
  void drop_frames_from(std::size_t frame);
  // Makes the appended frames durable and visible.
  void commit();
  // Makes the first frames visible, which are durable already.
  void commit(std::size_t frames);
  // Leaves one self-contained file, or none if there were no frames.
  // With `widths`, the rows are cut to those.
  void finish(const Shape& widths = {});

 private:
  struct Segment {
    // Of a file that is there. Throws a StateMismatch if it is not in this format, at some widths.
    Segment(std::filesystem::path segment_path, FrameFormat wanted);

    std::filesystem::path path;
    FrameFormat format;
    std::size_t capacity = 0;
    std::size_t frames = 0;
    std::vector<std::size_t> offsets;  // of each series, and then of each fixed dataset
    File file;
  };

  [[nodiscard]] std::filesystem::path segment_path(std::size_t number) const;
  [[nodiscard]] bool is_finished() const;
  // Those on the disk that hold the first frames. A finished file `is_whole`, and its own one segment.
  [[nodiscard]] std::deque<Segment> find_segments(std::size_t frames, bool is_whole) const;
  void remove_segments_from(std::size_t number) const;
  Segment& add_segment(std::size_t capacity);
  void copy_fixed(const Segment& from, const Segment& to) const;
  void merge_segments(std::size_t capacity);
  void publish(const std::filesystem::path& finished) const;

  std::filesystem::path path_;
  FrameFormat format_;
  std::deque<Segment> segments_;
  std::size_t expected_frames_;
  std::size_t frames_ = 0;
};

}  // namespace sim::io
