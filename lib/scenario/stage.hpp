#pragma once

#include <deque>
#include <map>
#include <optional>

#include "scenario/setting.hpp"

namespace sim::scenario {

// The scenario as it stands during one stage, with the names that all its formulas can see.
class Stage {
 public:
  // Where the time step last changed.
  struct Origin {
    std::int64_t step = 0;
    double time = 0;
  };

  Stage(Node tree, const Option& schema);
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  Setting operator[](std::string_view key) const { return Setting(tree_, schema_)[key]; }
  [[nodiscard]] const Node& tree() const { return tree_; }

  // Parameters, pi, deg and, once it is set, dt.
  [[nodiscard]] const formula::Scope& constants() const { return constants_; }
  // Adds step, t and stage_time, for steps of length `dt`. Times are `offset` steps ahead of the context's step.
  [[nodiscard]] formula::Scope timed_scope(double dt, double offset = 0) const;

  [[nodiscard]] double seed() const { return seed_; }
  [[nodiscard]] double dt() const { return dt_; }
  // Also evaluates every parameter, so that a bad one is reported even if nothing uses it.
  void set_dt(double dt);
  void begin_at(std::int64_t step) { first_step_ = step; }
  [[nodiscard]] std::int64_t first_step() const { return first_step_; }
  // Only once the time step has changed. It must be set before formulas are bound, and may be moved later.
  [[nodiscard]] const std::optional<Origin>& origin() const { return origin_; }
  void set_origin(const Origin& origin) { origin_ = origin; }
  [[nodiscard]] double time(std::int64_t step) const;

 private:
  double parameter_value(const Setting& parameter);

  Node tree_;
  const Option& schema_;
  formula::Scope constants_;
  std::map<std::string, double> values_;
  std::vector<std::string> being_evaluated_;
  double seed_ = 0;
  double dt_ = 0;
  std::int64_t first_step_ = 0;
  std::optional<Origin> origin_;
};

using Stages = std::deque<Stage>;

// Whichever stage that step belongs to.
double time_at(const Stages& stages, std::int64_t step);

}  // namespace sim::scenario
