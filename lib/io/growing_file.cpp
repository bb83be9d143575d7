#include "io/growing_file.hpp"

#include <fcntl.h>

namespace sim::io {
namespace fs = std::filesystem;

GrowingFile::GrowingFile(const fs::path& path, std::string header)
    : path_(path), header_(std::move(header)), file_(path, O_WRONLY | O_CREAT) {}

void GrowingFile::append(std::string_view text) {
  const auto write = [&](std::string_view part) {
    file_.write_at(size_, std::as_bytes(std::span(part)));
    size_ += part.size();
  };
  try {
    if (size_ == 0) {
      fs::resize_file(path_, 0);
      write(header_);
    }
    write(text);
  } catch (const RunError&) {
    std::error_code ignored;
    fs::resize_file(path_, size_, ignored);
    throw;
  }
}

void GrowingFile::keep(StateArchive& archive) {
  const std::string name = path_.filename();
  archive.value(name, size_);
  if (!archive.is_restoring()) return archive.on_commit([this] { sync(); });
  if (fs::file_size(path_) < size_) throw StateMismatch(name + " has lost rows");
  archive.on_commit([this] { fs::resize_file(path_, size_); });
}

}  // namespace sim::io
