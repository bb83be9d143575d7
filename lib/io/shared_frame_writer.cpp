#include "io/shared_frame_writer.hpp"

#include <fcntl.h>

namespace sim::io {

const FrameFormat& SharedFrameWriter::make_room(const Shape& widths) {
  Shape room = room_for(widths, written_);
  parallel::broadcast_list(room);
  if (room == format_.widths) return format_;
  flush();
  segments_.clear();
  if (parallel::is_root() && room != file_.format().widths) file_.widen(room);
  return format_ = format_.resized(room);
}

void SharedFrameWriter::write(const Source& source) {
  FrameFile::Place place = parallel::is_root() ? file_.reserve() : FrameFile::Place{};
  std::string name = place.file.filename();
  parallel::broadcast_list(name);
  parallel::broadcast_list(place.offsets);
  if (!segments_.contains(name)) segments_.emplace(name, std::make_shared<File>(folder_ / name, O_WRONLY));
  const auto putting_from = [&](std::size_t first) -> PutInFrame {
    return [&, first](std::size_t number, std::size_t offset, std::span<const std::byte> bytes) {
      segments_.at(name)->write_at(place.offsets.at(first + number) + offset, bytes);
    };
  };
  source.own_parts(putting_from(0));
  if (written_ == 0 && !format_.fixed.empty()) format_.put_fixed(putting_from(format_.series.size()));
  parallel::barrier();
  ++written_;
}

void SharedFrameWriter::check() {
  if (committed_ == written_) return;
  if (!sync_.valid()) {
    being_synced_ = written_;
    sync_ = std::async(std::launch::async, syncing());
  }
  // Stepping waits for a commit, so small frames share one.
  const bool is_ready = sync_.wait_for(std::chrono::seconds(0)) == std::future_status::ready &&
                        since_commit_.seconds() >= 50 * commit_seconds_;
  if (is_ready) sync_.get();
  if (!parallel::all(is_ready)) return;
  sync_ = {};
  commit(being_synced_);
}

void SharedFrameWriter::flush() {
  sync_now();
  if (committed_ < written_) commit(written_);
}

void SharedFrameWriter::finish() {
  flush();
  segments_.clear();
  parallel::barrier();
  if (!parallel::is_root()) return;
  file_.drop_frames_from(written_);
  file_.finish(widest_);
}

std::size_t SharedFrameWriter::backlog() { return (written_ - committed_) * format_.bytes(); }

void SharedFrameWriter::keep(StateArchive& archive) {
  const std::size_t frames = keep_frames(archive, written_);
  if (!archive.is_restoring()) return archive.on_commit(syncing());
  archive.on_commit([this, frames] {
    if (parallel::is_root()) file_.reopen(frames);
    written_ = committed_ = frames;
  });
}

std::function<void()> SharedFrameWriter::syncing() const {
  return [segments = segments_] {
    for (const auto& [name, file] : segments) file->sync();
  };
}

void SharedFrameWriter::sync_now() {
  if (sync_.valid()) sync_.get();
  sync_ = {};
  syncing()();
  parallel::barrier();
}

void SharedFrameWriter::commit(std::size_t frames) {
  const Stopwatch stopwatch;
  if (parallel::is_root()) file_.commit(frames);
  committed_ = frames;
  commit_seconds_ = stopwatch.seconds();
  since_commit_ = {};
}

}  // namespace sim::io
