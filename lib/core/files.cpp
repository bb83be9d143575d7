#include "core/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <random>
#include <sstream>

#include "core/error.hpp"
#include "core/text.hpp"

namespace sim {
namespace fs = std::filesystem;

File::File(fs::path path, int flags)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) throw_system_error("cannot open " + path_.string());
}

File::~File() { ::close(descriptor_); }

void File::write_at(std::size_t offset, std::span<const std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0) throw_system_error("cannot write " + path_.string());
    bytes = bytes.subspan(written);
    offset += written;
  }
}

void File::read_at(std::size_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t got = ::pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (got == 0) errno = ENODATA;
    if (got <= 0) throw_system_error("cannot read " + path_.string());
    bytes = bytes.subspan(got);
    offset += got;
  }
}

void File::append(std::string_view text) {
  write_at(appended_, std::as_bytes(std::span(text)));
  appended_ += text.size();
}

void File::sync() const {
  if (::fsync(descriptor_) != 0) throw_system_error("cannot write " + path_.string());
}

TemporaryFolder::TemporaryFolder() {
  std::string name = fs::temp_directory_path() / "sim-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw_system_error("cannot create " + name);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void write_standard_output(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw_system_error("cannot write to standard output");
}

std::optional<std::string> read_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return std::nullopt;
  std::ostringstream contents;
  contents << file.rdbuf();
  return contents.str();
}

std::string hash_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string piece(std::size_t{1} << 20, '\0');
  std::string digests;
  while (file.read(piece.data(), std::ssize(piece)).gcount() > 0)
    digests += hash_text({piece.data(), std::size_t(file.gcount())});
  return hash_text(digests);
}

void replace_file(const fs::path& path, std::string_view contents) {
  const fs::path draft = fmt::format("{}.{:08x}.tmp", path.string(), std::random_device{}());
  try {
    File file(draft, O_WRONLY | O_CREAT | O_EXCL);
    file.append(contents);
    file.sync();
    fs::rename(draft, path);
  } catch (...) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

}  // namespace sim
