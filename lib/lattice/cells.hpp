#pragma once

#include "lattice/state.hpp"
#include "sets/snapshot.hpp"

namespace sim::lattice {

// The lattice's cells, solid ones included, as observables and snapshots see them during one stage.
class Cells : public sets::Elements {
 public:
  Cells(const Model& model, const State& state) : model_(model), state_(state) {}

  [[nodiscard]] Int64 count() const override { return grid().cells(); }
  void define_variables(formula::Scope& scope) const override;
  void declare(Program& program, formula::Emitter& emitter) const override;
  [[nodiscard]] std::vector<std::byte> arguments() const override;
  [[nodiscard]] std::vector<sets::WeightedElement> around(const std::vector<double>& point) const override;

  // `cells` first, then one for each mask.
  [[nodiscard]] std::vector<sets::Set> sets() const;
  [[nodiscard]] Expression velocity(int axis) const;
  [[nodiscard]] sets::SnapshotPlan snapshots(const scenario::Setting& save) const;

 private:
  [[nodiscard]] const Grid& grid() const { return model_.method().grid; }
  [[nodiscard]] std::map<std::string, Expression> variables() const;

  const Model& model_;
  const State& state_;
};

}  // namespace sim::lattice
