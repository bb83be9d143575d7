#include "io/frame_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "core/version.hpp"
#include "io/hdf5_reader.hpp"

namespace sim::io {
namespace fs = std::filesystem;
namespace {

void close_with_version(Hdf5File& file) {
  file.set_attribute("/", "format_version", std::int64_t{output_format_version});
  file.close();
}

void create_segment(const fs::path& path, const FrameFormat& format, std::size_t frames) {
  Hdf5File file(path);
  for (const Series& series : format.series) file.reserve_dataset(series.path, series.type, series.shape(frames));
  for (const Series& fixed : format.fixed) file.reserve_dataset(fixed.path, fixed.type, fixed.row);
  format.describe(file, frames);
  close_with_version(file);
}

void copy_bytes(const File& source, std::size_t from, const File& destination, std::size_t to, std::size_t count) {
  std::vector<std::byte> buffer(std::min(count, std::size_t{16} << 20));
  for (std::size_t done = 0; done < count; done += buffer.size()) {
    const std::span piece(buffer.data(), std::min(buffer.size(), count - done));
    source.read_at(from + done, piece);
    destination.write_at(to + done, piece);
  }
}

// Each row is cut or padded to its new length.
void copy_rows(const File& source, std::size_t from, std::size_t from_bytes, const File& destination, std::size_t to,
               std::size_t to_bytes, std::size_t rows) {
  if (from_bytes == to_bytes) return copy_bytes(source, from, destination, to, rows * to_bytes);
  std::vector<std::byte> buffer(to_bytes, padding);
  for (std::size_t row = 0; row < rows; ++row) {
    source.read_at(from + row * from_bytes, std::span(buffer).first(std::min(from_bytes, to_bytes)));
    destination.write_at(to + row * to_bytes, buffer);
  }
}

// Gives a file a second name, in place of any that has it. Where there are no links, it loses the first.
void link_as(const fs::path& file, const fs::path& name) {
  const fs::path draft = name.string() + ".tmp";
  fs::remove(draft);
  std::error_code has_no_links;
  fs::create_hard_link(file, draft, has_no_links);
  fs::rename(has_no_links ? file : draft, name);
  fs::remove(draft);
}

}  // namespace

FrameFile::Segment::Segment(fs::path segment_path, FrameFormat wanted)
    : path(std::move(segment_path)), format(std::move(wanted)), file(path, O_RDWR) {
  const Hdf5Reader reader(path);
  Shape widths = format.widths;
  for (const Series& series : format.series) {
    if (series.width >= 0 && reader.shape(series.path).size() > 1) widths[series.width] = reader.shape(series.path)[1];
  }
  if (widths != format.widths) format = format.resized(widths);
  capacity = reader.shape(format.series.front().path).front();
  const auto find = [&](const std::string& name, const Shape& shape) {
    const std::optional<std::size_t> offset = reader.offset(name);
    if (!offset || reader.shape(name) != shape)
      throw StateMismatch(fmt::format("'{}' in {} has changed", name, path.string()));
    offsets.push_back(*offset);
  };
  for (const Series& series : format.series) find(series.path, series.shape(capacity));
  for (const Series& fixed : format.fixed) find(fixed.path, fixed.row);
}

FrameFile::FrameFile(const fs::path& folder, FrameFormat format, std::size_t expected_frames)
    : path_(folder / format.file_name), format_(std::move(format)), expected_frames_(expected_frames) {}

void FrameFile::require_frames(std::size_t frames) const {
  try {
    std::ignore = find_segments(frames, frames > 0 && is_finished());
  } catch (const InputError& unreadable) {
    throw StateMismatch(unreadable.what());
  }
}

// The index is cut back first, since the frames after it will be written over.
void FrameFile::reopen(std::size_t frames) {
  if (frames == 0) {
    fs::remove(path_);
    return remove_segments_from(0);
  }
  // With a link, the file stays readable even if the index cannot be written.
  if (is_finished()) link_as(path_, segment_path(0));
  segments_ = find_segments(frames, false);
  format_ = segments_.front().format;
  frames_ = frames;
  commit();
  remove_segments_from(segments_.size());
}

void FrameFile::copy_last_frame(const fs::path& folder) const {
  if (!is_finished()) return;
  const Segment whole(path_, format_);
  const FrameFormat& format = whole.format;
  FrameFile copy(folder, format, 1);
  copy.reserve();
  const Segment& only = copy.segments_.front();
  for (std::size_t i = 0; i < format.series.size(); ++i) {
    const std::size_t bytes = format.series[i].bytes();
    copy_bytes(whole.file, whole.offsets[i] + (whole.capacity - 1) * bytes, only.file, only.offsets[i], bytes);
  }
  copy_fixed(whole, only);
  copy.finish();
}

// At every moment, the index and the first segments each hold all the frames.
void FrameFile::widen(const Shape& widths) {
  format_ = format_.resized(widths);
  if (frames_ == 0) return;
  merge_segments(frames_ < expected_frames_ ? expected_frames_ : 2 * frames_);
  while (segments_.size() > 1) segments_.pop_front();
  commit();
  link_as(segments_.front().path, segment_path(0));
  segments_.front().path = segment_path(0);
  commit();
  remove_segments_from(1);
}

void FrameFile::append(std::span<const std::byte> frame) {
  const Place place = reserve();
  const auto put = [&](std::size_t number, std::size_t offset, std::span<const std::byte> bytes) {
    segments_.back().file.write_at(place.offsets[number] + offset, bytes);
  };
  const std::size_t count = format_.series.size();
  for (std::size_t i = 0; i < count; ++i) put(i, 0, frame.subspan(format_.offset(i), format_.series[i].bytes()));
  if (frames_ == 1 && !format_.fixed.empty())
    format_.put_fixed([&](std::size_t number, std::size_t offset, auto bytes) { put(count + number, offset, bytes); });
}

FrameFile::Place FrameFile::reserve() {
  if (frames_ == 0) reopen(0);
  // Doubling keeps the segments few: an index reads NaN from any that are past the limit on open files.
  if (segments_.empty() || segments_.back().frames == segments_.back().capacity)
    add_segment(frames_ < expected_frames_ ? expected_frames_ - frames_ : std::max<std::size_t>(frames_, 1));
  Segment& segment = segments_.back();
  Place place{segment.path, segment.offsets};
  for (std::size_t i = 0; i < format_.series.size(); ++i)
    place.offsets[i] += segment.frames * format_.series[i].bytes();
  ++segment.frames;
  ++frames_;
  return place;
}

void FrameFile::drop_frames_from(std::size_t frame) {
  for (; frames_ > frame; --frames_) {
    if (--segments_.back().frames == 0) segments_.pop_back();
  }
}

void FrameFile::commit() {
  for (const Segment& segment : segments_) segment.file.sync();
  commit(frames_);
}

void FrameFile::commit(std::size_t frames) {
  const fs::path draft = path_.string() + ".tmp";
  Hdf5File index(draft);
  for (const Series& series : format_.series) {
    std::vector<Hdf5File::Slab> slabs;
    for (std::size_t left = frames; left > 0; left -= slabs.back().rows) {
      const Segment& segment = segments_.at(slabs.size());
      slabs.push_back(
          {segment.path.filename(), series.path, series.shape(segment.capacity), std::min(segment.frames, left)});
    }
    index.add_virtual_dataset(series.path, series.type, series.shape(frames), slabs);
  }
  for (const Series& fixed : format_.fixed) {
    index.add_virtual_dataset(fixed.path, fixed.type, fixed.row,
                              {{segments_.front().path.filename(), fixed.path, fixed.row, fixed.row.front()}});
  }
  format_.describe(index, frames);
  close_with_version(index);
  publish(draft);
}

void FrameFile::finish(const Shape& widths) {
  if (frames_ == 0) return reopen(0);
  const bool is_cut = !widths.empty() && widths != format_.widths;
  if (is_cut) format_ = format_.resized(widths);
  if (is_cut || segments_.front().capacity != frames_) merge_segments(frames_);
  segments_.back().file.sync();
  publish(segments_.back().path);
  segments_.clear();
  remove_segments_from(0);
}

fs::path FrameFile::segment_path(std::size_t number) const { return fmt::format("{}.part{}", path_.string(), number); }

bool FrameFile::is_finished() const {
  return fs::exists(path_) && Hdf5Reader(path_).offset(format_.series.front().path).has_value();
}

// All segments but the last are full, so their capacities say which frames they hold.
std::deque<FrameFile::Segment> FrameFile::find_segments(std::size_t frames, bool is_whole) const {
  std::deque<Segment> found;
  while (frames > 0) {
    const fs::path path = is_whole ? path_ : segment_path(found.size());
    if (!fs::exists(path) || (is_whole && !found.empty())) throw StateMismatch(path_.string() + " has lost frames");
    Segment& segment = found.emplace_back(path, format_);
    segment.frames = std::min(frames, segment.capacity);
    frames -= segment.frames;
  }
  return found;
}

// The last goes first, so that a kill leaves no gap to hide the rest.
void FrameFile::remove_segments_from(std::size_t number) const {
  if (!fs::exists(segment_path(number))) return;
  remove_segments_from(number + 1);
  fs::remove(segment_path(number));
}

FrameFile::Segment& FrameFile::add_segment(std::size_t capacity) {
  const fs::path path = segment_path(segments_.size());
  create_segment(path, format_, capacity);
  return segments_.emplace_back(path, format_);
}

void FrameFile::copy_fixed(const Segment& from, const Segment& to) const {
  for (std::size_t i = format_.series.size(); const Series& fixed : format_.fixed) {
    copy_bytes(from.file, from.offsets[i], to.file, to.offsets[i], fixed.bytes());
    ++i;
  }
}

void FrameFile::merge_segments(std::size_t capacity) {
  Segment& whole = add_segment(capacity);
  try {
    copy_fixed(segments_.front(), whole);
    for (const Segment& part : segments_) {
      if (&part == &whole) break;
      for (std::size_t i = 0; i < format_.series.size(); ++i) {
        const std::size_t bytes = format_.series[i].bytes();
        copy_rows(part.file, part.offsets[i], part.format.series[i].bytes(), whole.file,
                  whole.offsets[i] + whole.frames * bytes, bytes, part.frames);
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
