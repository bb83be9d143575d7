#include "io/growing_file.hpp"

#include <fcntl.h>

namespace sim::io {
namespace fs = std::filesystem;

GrowingFile::GrowingFile(const fs::path& path, std::string header)
    : path_(path),
      header_(std::move(header)),
      file_(parallel::is_root() ? std::make_shared<File>(path, O_WRONLY | O_CREAT) : nullptr) {}

void GrowingFile::append(std::string_view text) {
  if (!parallel::is_root()) return;
  add([&] {
    write_at(size_, text);
    size_ += text.size();
  });
}

void GrowingFile::append_in_turns(const std::vector<std::string>& parts) {
  add([&] {
    std::vector<UInt64> lengths(parts.size());
    std::ranges::transform(parts, lengths.begin(), &std::string::size);
    lengths = parallel::all_gather_each(lengths);
    std::size_t end = size_;
    for (std::size_t turn = 0; turn < parts.size(); ++turn) {
      for (int rank = 0; rank < parallel::size(); end += lengths[rank++ * parts.size() + turn]) {
        if (rank != parallel::rank() || parts[turn].empty()) continue;
        if (!file_) file_ = std::make_shared<File>(path_, O_WRONLY);
        write_at(end, parts[turn]);
      }
    }
    parallel::barrier();
    size_ = end;
  });
}

void GrowingFile::sync() const {
  if (file_) file_->sync();
}

void GrowingFile::add(const std::function<void()>& work) {
  try {
    if (size_ == 0 && parallel::is_root()) {
      fs::resize_file(path_, 0);
      write_at(0, header_);
    }
    size_ = std::max(size_, header_.size());
    work();
  } catch (...) {
    // Every rank does this after its own last write, so the last to do so leaves it right.
    std::error_code ignored;
    if (file_) fs::resize_file(path_, size_, ignored);
    throw;
  }
}

void GrowingFile::write_at(std::size_t offset, std::string_view text) const {
  file_->write_at(offset, std::as_bytes(std::span(text)));
}

void GrowingFile::keep(StateArchive& archive) {
  const std::string name = path_.filename();
  archive.value(name, size_);
  if (!file_) return;
  if (!archive.is_restoring()) return archive.on_commit([file = file_] { file->sync(); });
  if (fs::file_size(path_) < size_) throw StateMismatch(name + " has lost rows");
  archive.on_commit([this] { fs::resize_file(path_, size_); });
}

}  // namespace sim::io
