#pragma once

#include "core/files.hpp"
#include "io/state_archive.hpp"

namespace sim::io {

// A text file that a run adds to. What it already holds is left alone until it is restored, or else first added to.
class GrowingFile {
 public:
  GrowingFile(const std::filesystem::path& path, std::string header);

  // The text reaches the file whole, or not at all.
  void append(std::string_view text);
  void sync() const { file_.sync(); }
  // Restoring cuts off what came after the checkpoint.
  void keep(StateArchive& archive);

 private:
  std::filesystem::path path_;
  std::string header_;
  File file_;
  std::size_t size_ = 0;
};

}  // namespace sim::io
