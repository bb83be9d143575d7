#pragma once

#include "ensemble/agenda.hpp"
#include "ensemble/launch_plan.hpp"
#include "ensemble/watch.hpp"

namespace sim::ensemble {

// The physics of one stage: what is compiled, and the numbers that go with it.
class Model {
 public:
  Model(const sets::EngineContext& context, std::size_t stage, const Roster& roster, double duration);

  [[nodiscard]] const MethodKind& method() const { return method_; }
  [[nodiscard]] const Watch& watch() const { return watch_; }
  [[nodiscard]] const Rules& rules() const { return rules_; }
  [[nodiscard]] const LaunchPlan& launch() const { return launch_; }
  [[nodiscard]] Program program() const;
  [[nodiscard]] Agenda& agenda() { return agenda_; }
  [[nodiscard]] const std::vector<std::byte>& numbers() const { return numbers_; }
  // Of the integrator's own state.
  [[nodiscard]] int work_fields() const { return work_fields_; }

  // For a method with fixed steps.
  void adopt(const sets::KernelPass& kernel) {
    agenda_.add(kernel);
    launch_.expect_stints_of(agenda_.stride());
  }

  // Whether systems can go on from the other's stage to this one's as if there were no break.
  [[nodiscard]] bool continues(const Model& other) const;
  [[nodiscard]] std::string describe_method() const;

 private:
  void write_members(const Layout& layout);

  const MethodKind& method_;
  Watch watch_;
  Rules rules_{};
  LaunchPlan launch_;
  int work_fields_ = 0;
  Agenda agenda_;
  std::string members_;  // of the type `Model`, but for the agenda's
  std::vector<std::byte> numbers_;
};

}  // namespace sim::ensemble
