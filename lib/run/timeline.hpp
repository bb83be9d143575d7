#pragma once

#include <algorithm>
#include <optional>

#include "run/engine_factory.hpp"

namespace sim::run {

// Beyond this, a double cannot count steps.
constexpr Int64 most_steps = Int64{1} << 52;

// What a run must keep when it is resumed or extended.
struct EarlierClock {
  std::vector<double> stage_dts;
  Int64 first_steps = 0;
};

struct Timeline {
  std::vector<double> stage_dts;
  std::string dt_reason;           // of the first
  std::vector<Int64> stage_steps;  // at most
  std::optional<double> end;
  double longest_dt = 0;  // that the first stage could keep
  Int64 first_steps = 0;  // those likely to be taken, before any extension

  [[nodiscard]] Int64 steps() const { return std::ranges::fold_left(stage_steps, Int64{0}, std::plus{}); }
};

// From the scenario's tree in each stage. An `earlier` time step is kept if it lands on every end.
Timeline plan_timeline(const std::vector<scenario::Node>& trees, const EngineKind& engine,
                       const std::optional<EarlierClock>& earlier);

// The steps at which something that recurs is due.
class Cadence {
 public:
  // From the `every` or `interval` of a section. With neither, the stride is `fallback` steps.
  Cadence(const scenario::Setting& section, const scenario::Stage& stage, Int64 fallback = most_steps);
  explicit Cadence(Int64 stride) : stride_(static_cast<double>(stride)) {}

  // How many are due from step 1 up to this one.
  [[nodiscard]] Int64 count_until(Int64 step) const;
  [[nodiscard]] bool is_due(Int64 step) const { return count_until(step) > count_until(step - 1); }
  [[nodiscard]] Int64 next_after(Int64 step) const;

 private:
  // What a step's number must be moved by, to be the time in units of this stage's steps.
  [[nodiscard]] double shift() const;

  double stride_;
  const scenario::Stage* clock_ = nullptr;  // only for an interval of time
};

// One step between each two multiples of a stride, at places that fall in with no period.
struct SpotChecks {
  Int64 stride = 1;

  [[nodiscard]] bool is_due(Int64 step) const { return next_after(step - 1) == step; }
  [[nodiscard]] Int64 next_after(Int64 step) const;
};

}  // namespace sim::run
