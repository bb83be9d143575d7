#pragma once

#include <deque>
#include <span>

#include "core/files.hpp"
#include "io/frame_format.hpp"

namespace sim::io {

// A snapshot file that survives a kill at any moment, which appending to HDF5 does not.
//
// Frames go into segments: HDF5 files whose metadata never changes after they are made. Until finish(), the file
// itself is an index of virtual datasets over the committed frames, and is only ever replaced whole.
class FrameFile {
 public:
  // If exactly `expected_frames` arrive, finishing copies nothing.
  FrameFile(const std::filesystem::path& folder, FrameFormat format, std::size_t expected_frames);

  void append(std::span<const std::byte> frame);
  // Makes the appended frames durable and visible.
  void commit();
  // Leaves one self-contained file, or none if there were no frames.
  void finish();

 private:
  struct Segment {
    Segment(std::filesystem::path segment_path, const FrameFormat& format, std::size_t frame_capacity);

    std::filesystem::path path;
    std::size_t capacity;
    std::size_t frames = 0;
    std::vector<std::size_t> offsets;  // of each series
    File file;
  };

  Segment& add_segment(std::size_t capacity);
  void merge_segments();
  void publish(const std::filesystem::path& finished) const;

  std::filesystem::path path_;
  FrameFormat format_;
  std::deque<Segment> segments_;
  std::size_t frames_ = 0;
};

}  // namespace sim::io
