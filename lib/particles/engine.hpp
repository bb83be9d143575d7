#pragma once

#include "particles/creation.hpp"
#include "particles/elements.hpp"
#include "particles/field_start.hpp"
#include "particles/life.hpp"
#include "particles/medium.hpp"
#include "particles/precision.hpp"

namespace sim::particles {

class ParticleEngine : public sets::Engine {
 public:
  explicit ParticleEngine(const sets::EngineContext& context);

  [[nodiscard]] std::vector<sets::Fact> facts() const override;
  [[nodiscard]] std::vector<std::string> summary() const override;
  [[nodiscard]] Int64 size() const override { return world_.state.total; }
  [[nodiscard]] double memory() const override;
  [[nodiscard]] bool grows() const override { return configuration().changes.divides; }
  [[nodiscard]] std::vector<Program> programs() const override;
  [[nodiscard]] std::vector<sets::Placement> placements(std::size_t stage) const override {
    return steppers_[stage]->placements();
  }
  [[nodiscard]] std::vector<sets::Set> sets(std::size_t stage) const override { return elements_[stage].sets(); }
  void define_observables(std::size_t stage, formula::Scope& scope, sets::Measurements& measurements) override {
    elements_[stage].define_observables(scope, measurements);
  }
  [[nodiscard]] std::vector<sets::SnapshotPlan> snapshots(std::size_t stage) const override {
    return {elements_[stage].snapshots()};
  }
  sets::TablePlan table(std::size_t stage, const scenario::Setting& settings) override;

  std::unique_ptr<sets::Editor> editor(std::size_t stage, const sets::KernelSettings& kernel,
                                       const std::vector<sets::Set>& sets) override;

  void start() override;
  void begin_stage(std::size_t stage) override;
  double advance(Int64 steps, bool observed) override;
  void check() override { measure(pair_part); }
  void keep(io::StateArchive& archive) override;

 private:
  friend class Immersion;
  friend class Part;
  friend class ParticleEditor;
  friend class TermEditor;

  [[nodiscard]] const Configuration& configuration() const { return creation_.configuration; }
  [[nodiscard]] Stepper& stepper() const { return *steppers_[stage_]; }
  // Without it a change need not close the step first, which costs as much as taking it.
  [[nodiscard]] bool has_inertia() const { return physics_[stage_].integrators.has(Mobility::inertial); }
  [[nodiscard]] Program origins_program() const;
  std::deque<Physics> read_physics(const scenario::Stages& stages);
  void deploy(std::size_t stage, const Deployment& deployment);
  // With `earlier`, what kernels have made of its coefficients is kept.
  void send_coefficients(int part, const Bonded* earlier = nullptr);
  // After a kernel that has marked particles.
  void change_population();
  // Brings the velocities level with the positions for good, so that the forces may change.
  void settle();
  // The same, once the step has been closed.
  void adopt_level_velocities();
  // Queues the steps that the lists should last for, and returns how many that is.
  Int64 queue_batch(Int64 end);
  // Returns the particle updates made.
  double run_batch(Int64 end);
  // Returns false if a force is not a number.
  bool close_step();
  void measure(int part);
  [[noreturn]] void report_loss(bool after_step);

  Creation creation_;
  Properties properties_;
  std::deque<Physics> physics_;
  std::vector<Pace> paces_;
  Precision precision_;
  World world_;
  Viewpoint viewpoint_;
  std::vector<std::unique_ptr<Stepper>> steppers_;
  std::deque<StageElements> elements_;
  std::optional<FieldStart> field_start_;
  std::optional<Life> life_;
  Medium* medium_ = nullptr;
  std::size_t stage_ = 0;
  Int64 settled_at_ = 0;
  std::array<bool, part_count> is_measured_{};
};

std::unique_ptr<sets::Engine> make_engine(const sets::EngineContext& context);
// There is none: particles need a time.dt.
sets::StepLimit largest_step(const scenario::Stages& stages);

}  // namespace sim::particles
