#include "io/frame_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/version.hpp"

namespace sim::io {
namespace fs = std::filesystem;
namespace {

void close_with_version(Hdf5File& file) {
  file.set_attribute("/", "format_version", std::int64_t{output_format_version});
  file.close();
}

std::vector<std::size_t> create_segment(const fs::path& path, const FrameFormat& format, std::size_t frames) {
  Hdf5File file(path);
  std::vector<std::size_t> offsets;
  for (const Series& series : format.series)
    offsets.push_back(file.reserve_dataset(series.path, series.type, series.shape(frames)));
  format.describe(file, frames);
  close_with_version(file);
  return offsets;
}

void copy_bytes(const File& source, std::size_t from, const File& destination, std::size_t to, std::size_t count) {
  std::vector<std::byte> buffer(std::min(count, std::size_t{16} << 20));
  for (std::size_t done = 0; done < count; done += buffer.size()) {
    const std::span piece(buffer.data(), std::min(buffer.size(), count - done));
    source.read_at(from + done, piece);
    destination.write_at(to + done, piece);
  }
}

}  // namespace

FrameFile::Segment::Segment(fs::path segment_path, const FrameFormat& format, std::size_t frame_capacity)
    : path(std::move(segment_path)),
      capacity(frame_capacity),
      offsets(create_segment(path, format, capacity)),
      file(path, O_RDWR) {}

FrameFile::FrameFile(const fs::path& folder, FrameFormat format, std::size_t expected_frames)
    : path_(folder / format.file_name), format_(std::move(format)) {
  add_segment(std::max<std::size_t>(expected_frames, 1));
}

void FrameFile::append(std::span<const std::byte> frame) {
  // Doubling keeps the segments few: an index reads NaN from any that are past the limit on open files.
  Segment& segment = segments_.back().frames < segments_.back().capacity ? segments_.back() : add_segment(frames_);
  for (std::size_t i = 0; i < format_.series.size(); ++i) {
    const std::size_t bytes = format_.series[i].bytes();
    segment.file.write_at(segment.offsets[i] + segment.frames * bytes, frame.subspan(format_.offset(i), bytes));
  }
  ++segment.frames;
  ++frames_;
}

void FrameFile::commit() {
  for (const Segment& segment : segments_) segment.file.sync();
  const fs::path draft = path_.string() + ".tmp";
  Hdf5File index(draft);
  for (const Series& series : format_.series) {
    std::vector<Hdf5File::Slab> slabs;
    for (const Segment& segment : segments_)
      slabs.push_back({segment.path.filename(), series.path, series.shape(segment.capacity), segment.frames});
    index.add_virtual_dataset(series.path, series.type, series.shape(frames_), slabs);
  }
  format_.describe(index, frames_);
  close_with_version(index);
  publish(draft);
}

void FrameFile::finish() {
  if (frames_ > 0) {
    if (segments_.front().capacity != frames_) merge_segments();
    segments_.back().file.sync();
    publish(segments_.back().path);
  }
  for (const Segment& segment : segments_) fs::remove(segment.path);
  segments_.clear();
}

FrameFile::Segment& FrameFile::add_segment(std::size_t capacity) {
  return segments_.emplace_back(fmt::format("{}.part{}", path_.string(), segments_.size()), format_, capacity);
}

void FrameFile::merge_segments() {
  Segment& whole = add_segment(frames_);
  try {
    for (const Segment& part : segments_) {
      if (&part == &whole) break;
      for (std::size_t i = 0; i < format_.series.size(); ++i) {
        const std::size_t bytes = format_.series[i].bytes();
        copy_bytes(part.file, part.offsets[i], whole.file, whole.offsets[i] + whole.frames * bytes,
                   part.frames * bytes);
      }
      whole.frames += part.frames;
    }
  } catch (...) {
    fs::remove(whole.path);
    throw;
  }
}

void FrameFile::publish(const fs::path& finished) const {
  fs::rename(finished, path_);
  const fs::path view_path = path_.parent_path() / format_.view_name;
  if (format_.view_name.empty() || fs::exists(view_path)) return;
  const fs::path draft = view_path.string() + ".tmp";
  Hdf5File view(draft);
  view.add_link("VTKHDF", format_.file_name, format_.view_group);
  close_with_version(view);
  fs::rename(draft, view_path);
}

}  // namespace sim::io
