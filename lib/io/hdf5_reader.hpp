#pragma once

#include <optional>

#include "io/hdf5.hpp"

namespace sim::io {

// An HDF5 file that a user gave. Every failure is an InputError that names it.
class Hdf5Reader {
 public:
  explicit Hdf5Reader(std::filesystem::path path);
  Hdf5Reader(const Hdf5Reader&) = delete;
  Hdf5Reader& operator=(const Hdf5Reader&) = delete;
  ~Hdf5Reader();

  [[nodiscard]] bool has(const std::string& path) const;
  // What a group holds.
  [[nodiscard]] std::vector<std::string> names(const std::string& group) const;
  [[nodiscard]] Shape shape(const std::string& dataset) const;
  // All that hold numbers, each under one name. Those that only show another part of this file are left out.
  [[nodiscard]] std::vector<std::string> datasets() const;
  [[nodiscard]] bool holds_integers(const std::string& dataset) const;
  // Where its values start in the file. Nothing if they do not lie together there.
  [[nodiscard]] std::optional<std::size_t> offset(const std::string& dataset) const;

  void read_block(const std::string& dataset, const Shape& start, const Shape& extent, Type type,
                  void* destination) const;
  // Some of a dataset along its first axis, converted to the type asked for.
  void read_rows(const std::string& dataset, std::size_t first, std::size_t rows, Type type, void* destination) const;
  [[nodiscard]] std::vector<double> read_rows(const std::string& dataset, std::size_t first, std::size_t rows) const;
  [[nodiscard]] std::vector<double> read(const std::string& dataset) const;

  // Of all its groups and datasets, each as OBJECT/ATTRIBUTE.
  [[nodiscard]] std::vector<std::string> attributes() const;
  [[nodiscard]] bool holds_text(const std::string& object, const std::string& attribute) const;
  [[nodiscard]] std::vector<double> numbers(const std::string& object, const std::string& attribute) const;
  [[nodiscard]] std::vector<std::string> texts(const std::string& object, const std::string& attribute) const;

 private:
  // The groups too, unless `only_datasets`.
  [[nodiscard]] std::vector<std::string> objects(bool only_datasets) const;
  std::int64_t check(std::int64_t status, const std::string& what) const;  // NOLINT(modernize-use-nodiscard)
  [[nodiscard]] Hdf5Handle open(const std::string& dataset) const;
  [[nodiscard]] Hdf5Handle open(const std::string& object, const std::string& attribute) const;

  std::filesystem::path path_;
  std::int64_t file_ = -1;
};

}  // namespace sim::io
