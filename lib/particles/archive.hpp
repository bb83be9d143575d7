#pragma once

#include "io/hdf5_reader.hpp"
#include "particles/configuration.hpp"

namespace sim::particles {

// The snapshots of an earlier run.
class Archive {
 public:
  explicit Archive(const std::filesystem::path& path);

  [[nodiscard]] scenario::Box box(std::size_t frame) const;
  // What the particles have besides a type: position, mass and so on.
  [[nodiscard]] std::vector<std::string> quantities() const;
  [[nodiscard]] bool has(const std::string& quantity) const;
  // A particle's components lie together.
  [[nodiscard]] std::vector<double> values(const std::string& quantity, std::size_t frame) const;
  [[nodiscard]] std::vector<Point> points(const std::string& quantity, std::size_t frame) const;

  int dimensions;
  std::vector<double> times;
  std::vector<std::string> type_names;
  std::vector<int> types;
  std::vector<int> chains;  // -1 for none
  std::array<Terms, part_count> terms;

 private:
  [[nodiscard]] std::vector<int> indices(const std::string& path, int least, std::size_t limit) const;
  void require(bool holds) const;

  std::filesystem::path path_;
  io::Hdf5Reader in_;
};

}  // namespace sim::particles
