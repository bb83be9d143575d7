#pragma once

#include "lattice/plan.hpp"
#include "lattice/stepper.hpp"

namespace sim::lattice {

// Stops a run whose flow is no longer to be trusted, and says what is likely to cure it.
class Watch {
 public:
  Watch(const Plan& plan, const sets::EngineContext& context);

  void begin_stage(Int64 step) { stage_start_ = step; }
  void keep(io::StateArchive& archive) {
    archive.value("stage start", stage_start_);
    archive.value("first roughness", first_roughness_);
  }
  void reject_fault(const Report& report) const;
  // `top_speed` is in lattice units.
  void check_speed(double top_speed, const State& state, Stepper& stepper) const;
  void check_smoothness(double top_speed, const State& state, Stepper& stepper);

 private:
  [[nodiscard]] const Units& units() const { return plan_.method().units; }
  [[nodiscard]] std::string describe(const Cell& cell) const;
  [[nodiscard]] bool is_barely_viscous() const;
  [[nodiscard]] bool is_too_fast(double speed) const;
  [[nodiscard]] std::string smaller_step() const;
  [[nodiscard]] std::string finer_grid() const;
  [[nodiscard]] std::string likely_cure(Int64 step) const;

  const Plan& plan_;
  bool was_given_step_;
  Int64 stage_start_ = 0;
  std::optional<double> first_roughness_;
};

}  // namespace sim::lattice
