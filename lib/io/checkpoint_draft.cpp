#include "io/checkpoint_draft.hpp"

#include <fcntl.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "io/checkpoint_file.hpp"

namespace sim::io {
namespace fs = std::filesystem;
namespace {

UInt64 checksum_of(std::span<const std::byte> bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace

CheckpointDraft::CheckpointDraft(const fs::path& folder) : folder_(folder), path_(folder / "checkpoint.tmp") {
  if (parallel::is_root()) file_.emplace(path_, O_WRONLY | O_CREAT | O_TRUNC);
  parallel::barrier();
  // Creating it again gets past a network file system's memory that there was none.
  if (!file_) file_.emplace(path_, O_WRONLY | O_CREAT);
  parallel::barrier();
}

CheckpointDraft::~CheckpointDraft() {
  std::error_code ignored;
  if (parallel::is_root()) fs::remove(path_, ignored);
}

void CheckpointDraft::write(std::size_t offset, std::span<const std::byte> bytes) {
  // Short enough for other ranks to share the checking.
  constexpr std::size_t longest_extent = std::size_t{32} << 20;
  for (std::size_t done = 0; done < bytes.size(); done += longest_extent) {
    const std::span part = bytes.subspan(done, std::min(longest_extent, bytes.size() - done));
    extents_.push_back({offset + done, part.size(), checksum_of(part)});
    file_->write_at(offset + done, part);
  }
}

void CheckpointDraft::sync(const std::vector<std::function<void()>>& deferred) {
  // The root syncs when it commits.
  if (parallel::is_split()) file_->sync();
  for (const auto& work : deferred) work();
}

void CheckpointDraft::commit() {
  std::vector<parallel::Bytes> to_each(parallel::size());
  to_each.front() = parallel::to_bytes<Extent>(extents_);
  parallel::Bytes table;
  for (const parallel::Bytes& one : parallel::all_to_all_bytes(to_each)) table.append_range(one);
  if (parallel::is_root()) {
    std::size_t end = 0;
    for (const Extent& extent : parallel::from_bytes<Extent>(table)) end += extent.size;
    file_->write_at(end, table);
    file_->write_at(end + table.size(), bytes_of(UInt64{table.size() / sizeof(Extent)}, checksum_of(table)));
    file_->sync();
    const auto [newest, previous] = checkpoint_paths(folder_);
    if (fs::exists(newest)) fs::rename(newest, previous);
    fs::rename(path_, newest);
    // Not every file system can sync a folder.
    ::fsync(File(folder_, O_RDONLY | O_DIRECTORY).descriptor());
  }
  parallel::barrier();
}

std::optional<std::span<const std::byte>> CheckpointDraft::verify(std::span<const std::byte> file) {
  const std::vector<UInt64> tail = parallel::from_bytes<UInt64>(file.last(2 * sizeof(UInt64)));
  file = file.first(file.size() - 2 * sizeof(UInt64));
  if (tail[0] > file.size() / sizeof(Extent)) return std::nullopt;
  const std::span table = file.last(tail[0] * sizeof(Extent));
  if (checksum_of(table) != tail[1]) return std::nullopt;
  file = file.first(file.size() - table.size());

  const std::vector<Extent> extents = parallel::from_bytes<Extent>(table);
  std::size_t covered = 0;
  bool is_sound = true;
  for (int i = 0; i < std::ssize(extents) && is_sound; ++i) {
    const auto [offset, size, checksum] = extents[i];
    covered += size;
    is_sound = offset <= file.size() && size <= file.size() - offset &&
               (i % parallel::size() != parallel::rank() || checksum_of(file.subspan(offset, size)) == checksum);
  }
  return parallel::all(is_sound && covered == file.size()) ? std::optional(file) : std::nullopt;
}

}  // namespace sim::io
