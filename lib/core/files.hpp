#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace sim {

// An open file. Every failure is a RunError that names it.
class File {
 public:
  File(std::filesystem::path path, int flags);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  void write_at(std::size_t offset, std::span<const std::byte> bytes) const;
  void read_at(std::size_t offset, std::span<std::byte> bytes) const;
  void append(std::string_view text);
  void sync() const;

 private:
  std::filesystem::path path_;
  int descriptor_;
  std::size_t appended_ = 0;
};

// A private folder that is removed with all it holds.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

void write_standard_output(std::string_view text);

std::optional<std::string> read_file(const std::filesystem::path& path);

// A digest of the contents, which are read a piece at a time.
std::string hash_file(const std::filesystem::path& path);

// Readers see the old contents or the new, never a part, even with several writers on several hosts.
void replace_file(const std::filesystem::path& path, std::string_view contents);

}  // namespace sim
