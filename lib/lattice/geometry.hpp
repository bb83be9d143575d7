#pragma once

#include "lattice/model.hpp"
#include "lattice/volumes.hpp"

namespace sim::lattice {

// Some cells, on the device, in the order of their numbers.
struct CellList {
  Buffer cells;
  Int64 count = 0;
};

// What the choices need to know of the masks. Lengths are in cells.
struct Passages {
  int narrowest_gap = widest_gap_measured;   // the shortest straight run of fluid between two solids
  int thinnest_solid = widest_gap_measured;  // likewise, of a solid mask between fluid
  double fluid_cells = 0;
  double wetted_faces = 0;  // of solid masks
};

// Which mask each cell is in, and the words and Links that tell a sweep what to do there.
class Geometry {
 public:
  Geometry(Device& device, const Grid& grid, const Physics& physics, int directions);

  [[nodiscard]] const Program& program() const { return program_; }
  [[nodiscard]] double memory(const Model& model) const;

  // Reads the masks' files, paints them and counts their cells, if there are any masks.
  void survey(const Model& model);
  void write_words(const Model& model);
  // `mask` is for Wanted::beside_mask.
  [[nodiscard]] CellList list(const Model& model, const FieldRange& cells, Wanted wanted, int mask = 0) const;

  [[nodiscard]] const Passages& passages() const { return passages_; }
  // Only the counts, of this rank's cells.
  [[nodiscard]] const Passages& own_passages() const { return own_passages_; }
  // In cells from the box's corner.
  [[nodiscard]] double centroid(int mask, int axis) const;
  [[nodiscard]] const FieldView& masks() const { return masks_.view(); }
  [[nodiscard]] const FieldView& words() const { return words_.view(); }
  [[nodiscard]] const Links* links() const { return links_.data<Links>(); }

 private:
  void paint(const Model& model);
  [[nodiscard]] Field measure_runs(const Model& model) const;
  void judge_census(const std::vector<Mask>& masks);
  [[nodiscard]] GeometryArguments arguments(const Model& model, const FieldRange& cells) const;
  template <class Arguments>
  void run(const char* kernel, const Arguments& arguments, Int64 items) const;

  Device& device_;
  Grid grid_;
  FieldShape mask_shape_;
  FieldShape word_shape_;
  formula::Emitter emitter_;
  Program program_;
  Volumes volumes_;
  Field masks_;
  Field words_;
  Buffer links_;
  Census census_{};
  Passages passages_;
  Passages own_passages_;
};

}  // namespace sim::lattice
