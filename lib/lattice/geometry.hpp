#pragma once

#include "device/field.hpp"
#include "formula/emitter.hpp"
#include "lattice/kernels/geometry.hpp"
#include "lattice/model.hpp"

namespace sim::lattice {

// Which mask each cell is in, and the words that tell a sweep what to do there.
class Geometry {
 public:
  Geometry(Device& device, const Grid& grid, const Physics& physics, int directions);

  [[nodiscard]] const Program& program() const { return program_; }
  [[nodiscard]] double memory() const;

  // The shortest straight run of fluid cells between two solids. It paints the masks if there are any.
  int narrowest_gap(const Model& model);
  // Paints the masks and counts their cells, the first time that it is called.
  void paint(const Model& model);
  void write_words(const Model& model);

  [[nodiscard]] Int64 fluid_cells() const { return fluid_cells_; }
  [[nodiscard]] const FieldView& masks() const { return masks_.view(); }
  [[nodiscard]] const FieldView& words() const { return words_.view(); }

 private:
  void run(const char* kernel, const Model& model, const FieldRange& cells, Census* census = nullptr);

  Device& device_;
  Grid grid_;
  FieldShape mask_shape_;
  FieldShape word_shape_;
  formula::Emitter emitter_;
  Program program_;
  Field masks_;
  Field words_;
  Int64 fluid_cells_ = 0;
  int narrowest_gap_ = widest_gap_measured;
};

}  // namespace sim::lattice
