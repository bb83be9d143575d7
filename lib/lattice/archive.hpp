#pragma once

#include <array>
#include <optional>

#include "io/export.hpp"
#include "io/hdf5_reader.hpp"

namespace sim::lattice {

const std::string point_data = "VTKHDF/PointData/";

// The snapshots or a stream of an earlier run.
class Archive {
 public:
  using Index = std::array<std::size_t, 3>;

  // One layer of cells.
  struct Slice {
    int axis;
    std::size_t layer;
  };

  explicit Archive(const std::filesystem::path& path);

  [[nodiscard]] double centre(int axis, std::size_t cell) const { return origin_.at(axis) + spacing * cell; }
  [[nodiscard]] std::size_t components(const std::string& field) const;
  // Keeps only these in `fields`, unless there are none.
  void select_fields(const std::vector<std::string>& wanted);
  [[nodiscard]] bool has(const std::string& field) const;
  // From text such as z=0.5.
  [[nodiscard]] Slice find_slice(const std::string& text) const;
  // With x fastest, and a cell's components together.
  [[nodiscard]] std::vector<double> read(const std::string& field, std::size_t frame, Slice slice) const;

  // A row for each cell of each frame.
  void export_csv(const io::Places& frames, std::optional<Slice> only, io::TextSink& sink) const;

  std::vector<double> times;
  std::vector<std::string> fields;
  Index size{};
  double spacing;

 private:
  void export_slice(std::size_t frame, Slice slice, io::TextSink& sink) const;

  io::Hdf5Reader file_;
  std::vector<double> origin_;
};

}  // namespace sim::lattice
