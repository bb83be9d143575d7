#pragma once

#include "core/files.hpp"
#include "io/state_archive.hpp"

namespace sim::io {

// A text file that a run adds to. What it already holds is left alone until it is restored, or else first added to.
// Text reaches it whole, or not at all. One file takes only one of the two ways of adding.
class GrowingFile {
 public:
  GrowingFile(const std::filesystem::path& path, std::string header);

  // Only the root's text counts.
  void append(std::string_view text);
  // Collective, with equally many parts on each rank. The first parts of all ranks come first, and so on.
  void append_in_turns(const std::vector<std::string>& parts);
  void sync() const;
  // Restoring cuts off what came after the checkpoint.
  void keep(StateArchive& archive);

 private:
  // Takes the file back to its size if `work` fails.
  void add(const std::function<void()>& work);
  void write_at(std::size_t offset, std::string_view text) const;

  std::filesystem::path path_;
  std::string header_;
  std::shared_ptr<const File> file_;  // other ranks open it when they have something to add
  std::size_t size_ = 0;
};

}  // namespace sim::io
