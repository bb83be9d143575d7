#pragma once

#include "io/hdf5_reader.hpp"
#include "particles/configuration.hpp"

namespace sim::particles {

// Who is there in one frame. Terms name their members by their places in these lists.
struct Cast {
  std::vector<Int64> ids;
  std::vector<int> types;
  std::vector<int> chains;  // -1 for none
  std::array<Terms, part_count> terms;
};

// The snapshots of an earlier run.
class Archive {
 public:
  explicit Archive(const std::filesystem::path& path);

  // Collective. From now on each rank sees only a slice of the particles of this frame, and a slice of its terms.
  parallel::Slice deal(std::size_t frame);

  [[nodiscard]] scenario::Box box(std::size_t frame) const;
  [[nodiscard]] Cast cast(std::size_t frame) const;
  // What the particles have besides a type: position, mass and so on.
  [[nodiscard]] std::vector<std::string> quantities() const;
  [[nodiscard]] bool has(const std::string& quantity) const;
  // A particle's components lie together. There is no padding.
  [[nodiscard]] std::vector<double> values(const std::string& quantity, std::size_t frame) const;
  [[nodiscard]] std::vector<Point> points(const std::string& quantity, std::size_t frame) const;

  int dimensions;
  std::vector<double> times;
  std::vector<std::string> type_names;

 private:
  [[nodiscard]] parallel::Slice rows(std::size_t frame) const;
  // Of a dataset with a row for each particle or term, in each frame or for all.
  [[nodiscard]] std::vector<double> read_slice(const std::string& path, std::optional<std::size_t> frame,
                                               parallel::Slice rows) const;
  // Those that come before the padding, or this rank's slice of them.
  [[nodiscard]] parallel::Slice filled_rows(const std::string& path, std::optional<std::size_t> frame) const;
  [[nodiscard]] Terms terms(int part, std::size_t frame, const std::vector<Int64>& ids) const;
  [[nodiscard]] std::vector<int> indices(const std::vector<double>& values, int least, std::size_t limit) const;
  void require(bool holds) const;

  std::filesystem::path path_;
  io::Hdf5Reader in_;
  std::size_t width_;
  bool is_dealt_ = false;
  mutable std::optional<std::pair<std::size_t, parallel::Slice>> last_rows_;  // with their frame
};

}  // namespace sim::particles
