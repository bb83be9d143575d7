#pragma once

#include "particles/engine.hpp"
#include "sets/editor.hpp"

namespace sim::particles {

// For kernels over particles or types.
class ParticleEditor : public sets::Editor {
 public:
  ParticleEditor(ParticleEngine& engine, const Physics& physics, Int64 every)
      : engine_(engine), physics_(physics), every_(every) {}

  void declare(Program& program, formula::Emitter& emitter) const override;
  [[nodiscard]] std::map<std::string, sets::Writable> writable() const override;
  void extend(formula::Abilities& abilities, formula::Scope& own, formula::Scope& others) const override;
  void expect(const formula::Procedure& procedure) override;
  [[nodiscard]] bool needs_two_passes() const override { return needs_two_passes_; }
  std::vector<std::byte> begin() override;
  void finish() override;

 private:
  [[nodiscard]] sets::Writable writable_position(int axis) const;
  [[nodiscard]] bool settles() const { return changes_motion_ && (sets_velocities_ || engine_.has_inertia()); }

  ParticleEngine& engine_;
  const Physics& physics_;
  Int64 every_;
  double reach_ = 0;
  bool needs_two_passes_ = false;
  bool reads_motion_ = false;
  bool changes_motion_ = false;
  bool changes_positions_ = false;
  bool changes_properties_ = false;
  bool changes_count_ = false;
  bool sets_velocities_ = false;
};

// For kernels over the bonds, the angles or the dihedrals, or some of their kinds.
class TermEditor : public sets::Editor {
 public:
  TermEditor(ParticleEngine& engine, const Physics& physics, int part, std::vector<sets::Set> sets)
      : engine_(engine), physics_(physics), part_(part), sets_(std::move(sets)) {}

  void declare(Program& program, formula::Emitter& emitter) const override;
  [[nodiscard]] std::map<std::string, sets::Writable> writable() const override;
  void expect(const formula::Procedure& /*procedure*/) override {}
  std::vector<std::byte> begin() override;
  void finish() override;

 private:
  ParticleEngine& engine_;
  const Physics& physics_;
  int part_;
  std::vector<sets::Set> sets_;
};

}  // namespace sim::particles
