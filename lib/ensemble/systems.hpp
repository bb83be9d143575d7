#pragma once

#include "ensemble/model.hpp"
#include "ensemble/state.hpp"

namespace sim::ensemble {

// The systems as a set, for observables and snapshots.
class Systems : public sets::Elements {
 public:
  Systems(const scenario::Stage& stage, const Roster& roster, const Model& model, const State& state)
      : stage_(stage), roster_(roster), model_(model), state_(state) {}

  [[nodiscard]] Int64 count() const override { return roster_.population.held(); }
  [[nodiscard]] parallel::Share share() const override { return deal::systems(roster_.population.count); }
  void define_variables(formula::Scope& scope) const override;
  void declare(Program& program, formula::Emitter& emitter) const override;
  [[nodiscard]] std::vector<std::byte> arguments() const override;

  void define_observables(formula::Scope& scope, sets::Measurements& measurements) const;
  [[nodiscard]] sets::SnapshotPlan snapshots() const;

 private:
  void describe(io::Hdf5File& file) const;
  // What a file gave each system.
  void add_filed(io::FrameFormat& format) const;

  const scenario::Stage& stage_;
  const Roster& roster_;
  const Model& model_;
  const State& state_;
};

}  // namespace sim::ensemble
