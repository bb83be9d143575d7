#pragma once

#include <deque>

#include "io/state_archive.hpp"
#include "lattice/cells.hpp"
#include "sets/measurements.hpp"

namespace sim::lattice {

// The force and torque on each mask during one stage. On a solid they are the mean over the step before and the step
// after, which cancels the momentum that a sudden start leaves flipping its sign at every step.
class Loads {
 public:
  Loads(const Cells& cells, const Geometry& geometry);

  // Adds MASK.force_x, MASK.torque_x and so on.
  void define(formula::Scope& scope, sets::Measurements& measurements);

  [[nodiscard]] bool look_back() const { return !exchanges_.empty(); }
  // To be called one step before they are observed.
  void remember(Int64 step);
  void keep(io::StateArchive& archive);

 private:
  struct Exchange {
    Expression coming;  // in the step to come
    double earlier = 0;
  };

  // The fluid cells beside one solid mask. They are listed when first counted.
  class Wall : public sets::Elements {
   public:
    Wall(const Cells& cells, const Geometry& geometry, int mask) : cells_(cells), geometry_(geometry), mask_(mask) {}

    [[nodiscard]] Int64 count() const override { return std::max<Int64>(list().count, 1); }
    void define_variables(formula::Scope& /*scope*/) const override {}
    void declare(Program& program, formula::Emitter& emitter) const override;
    [[nodiscard]] std::vector<std::byte> arguments() const override;

   private:
    [[nodiscard]] const CellList& list() const;

    const Cells& cells_;
    const Geometry& geometry_;
    int mask_;
    mutable std::optional<CellList> list_;
  };

  // In lattice units, with the torque about the box's corner.
  [[nodiscard]] Expression total(int mask, bool is_torque, int axis, sets::Measurements& measurements);
  [[nodiscard]] double centre(int mask, int axis) const;

  const Cells& cells_;
  const Geometry& geometry_;
  std::deque<Wall> walls_;
  std::deque<Exchange> exchanges_;
  std::optional<double> remembered_step_;
};

}  // namespace sim::lattice
