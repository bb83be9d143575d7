#pragma once

#include <cstdint>
#include <filesystem>
#include <mutex>
#include <span>
#include <string>
#include <vector>

namespace sim::io {

enum class Type { uint8, int32, int64, float32, float64 };
using Shape = std::vector<std::size_t>;

std::size_t size_of(Type type);

class Hdf5Handle;

// A new HDF5 file, unlocked and in the oldest format that can hold it. Groups appear as paths name them.
class Hdf5File {
 public:
  // A run of another dataset's first rows. The file's name is relative to this file; "." is this file.
  struct Slab {
    std::string file;
    std::string path;
    Shape shape;
    std::size_t rows;
  };

  explicit Hdf5File(std::filesystem::path path);
  Hdf5File(const Hdf5File&) = delete;
  Hdf5File& operator=(const Hdf5File&) = delete;
  ~Hdf5File();

  // Sets aside contiguous space that is never filled, and returns where it starts in the file.
  std::size_t reserve_dataset(const std::string& path, Type type, const Shape& shape);
  void write_dataset(const std::string& path, Type type, const Shape& shape, std::span<const std::byte> bytes);
  // 0, 1, 2... as 64-bit integers, of which few are held at a time.
  void write_counting(const std::string& path, std::size_t count);
  // Shows slabs one after another. Their rows may be shaped differently from its own, or be several of them.
  void add_virtual_dataset(const std::string& path, Type type, const Shape& shape, const std::vector<Slab>& slabs);
  // A second name for something in this file.
  void add_alias(const std::string& path, const std::string& target);
  void add_link(const std::string& path, const std::string& file, const std::string& target);

  void set_attribute(const std::string& group, const std::string& name, const std::string& text);
  void set_attribute(const std::string& group, const std::string& name, const std::vector<std::string>& texts);
  void set_attribute(const std::string& group, const std::string& name, std::int64_t value);
  void set_attribute(const std::string& group, const std::string& name, const std::vector<std::int64_t>& values);
  void set_attribute(const std::string& group, const std::string& name, const std::vector<double>& values);

  // Returns once it is on the disk.
  void close();

 private:
  using Handle = Hdf5Handle;

  void write_attribute(const std::string& group, const std::string& name, std::int64_t type, const Shape& shape,
                       const void* data);
  std::int64_t check(std::int64_t status) const;  // NOLINT(modernize-use-nodiscard)
  [[nodiscard]] Handle space(const Shape& shape) const;
  [[nodiscard]] Handle creating_groups() const;

  std::unique_lock<std::recursive_mutex> turn_;
  std::filesystem::path path_;
  std::int64_t file_ = -1;
};

}  // namespace sim::io
