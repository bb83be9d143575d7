#pragma once

#include "ensemble/driver.hpp"
#include "sets/editor.hpp"

namespace sim::ensemble {

// For a kernel over the systems.
class SystemEditor : public sets::Editor {
 public:
  // `now` gives the run's present time.
  SystemEditor(const sets::KernelSettings& kernel, const Roster& roster, Model& model, const State& state,
               Driver& driver, std::function<double()> now)
      : roster_(roster),
        model_(model),
        state_(state),
        driver_(driver),
        now_(std::move(now)),
        cause_(roster.find_cause(kernel.setting.name())) {}

  void declare(Program& program, formula::Emitter& emitter) const override;
  [[nodiscard]] std::map<std::string, sets::Writable> writable() const override;
  [[nodiscard]] formula::Expression is_live() const override;
  void expect(const formula::Procedure& /*procedure*/) override {}
  bool adopt(const sets::KernelPass& pass) override;
  std::vector<std::byte> begin() override;
  void finish() override { driver_.drop_undone_events(now_()); }

 private:
  const Roster& roster_;
  Model& model_;
  const State& state_;
  Driver& driver_;
  std::function<double()> now_;
  int cause_;  // the status that its stop() gives
};

}  // namespace sim::ensemble
