#pragma once

#include <functional>
#include <vector>

#include "core/files.hpp"
#include "core/kernels/array.hpp"

namespace sim::io {

// A checkpoint on its way to the disk. Unless it is committed, it leaves nothing.
//
// The file ends with a checksum for each extent that a rank wrote, then their number, then a checksum of that table.
class CheckpointDraft {
 public:
  // Collective.
  explicit CheckpointDraft(const std::filesystem::path& folder);
  CheckpointDraft(const CheckpointDraft&) = delete;
  CheckpointDraft& operator=(const CheckpointDraft&) = delete;
  ~CheckpointDraft();

  // These two may be called on any thread.
  void write(std::size_t offset, std::span<const std::byte> bytes);
  void sync(const std::vector<std::function<void()>>& deferred);
  // Collective. The checkpoint before it is kept.
  void commit();

  // Collective. What comes before the checksums, if they hold.
  static std::optional<std::span<const std::byte>> verify(std::span<const std::byte> file);

 private:
  struct Extent {
    UInt64 offset;
    UInt64 size;
    UInt64 checksum;
  };

  std::filesystem::path folder_;
  std::filesystem::path path_;
  std::optional<File> file_;
  std::vector<Extent> extents_;
};

}  // namespace sim::io
