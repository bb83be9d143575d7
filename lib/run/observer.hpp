#pragma once

#include <limits>

#include "run/timeline.hpp"

namespace sim::run {

// A set of formulas that may measure an engine during one stage.
class ObservableScope {
 public:
  ObservableScope(const scenario::Stage& stage, std::size_t stage_number, sets::Engine& engine, Device& device);

  formula::Scope& scope() { return names_; }
  formula::Binder::Extension extension() { return measurements_.extension(); }
  formula::Expression bind(const scenario::Setting& setting) { return setting.expression(names_, extension()); }
  std::vector<Program> programs() { return measurements_.programs(); }

 private:
  sets::Measurements measurements_;
  formula::Scope timed_;
  formula::Scope names_;
};

// What is looked at while one stage runs: its values, the inputs of the results, and its `until`.
class Observer {
 public:
  struct Column {
    std::string name;
    formula::Expression value;
  };

  Observer(const scenario::Stages& stages, std::size_t stage_number, sets::Engine& engine, Device& device);

  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  // One for each of `results`.
  [[nodiscard]] const std::vector<formula::Expression>& result_inputs() const { return result_inputs_; }
  std::vector<Program> programs() { return formulas_.programs(); }

  [[nodiscard]] bool has_until() const { return until_.has_value(); }
  [[nodiscard]] Int64 check_every() const { return check_every_; }
  // Each call is one check, from which the next measures change().
  bool until_holds(Int64 step);
  // Whether a value under change() was just the same at the last two checks.
  [[nodiscard]] bool has_idle_change() const;
  // At the stage's last step, which may be between checks. A change() would be small over so few steps, so it counts
  // only if its value has been 0 all along.
  bool until_holds_at_end(Int64 step);
  void keep(io::StateArchive& archive);

 private:
  struct Change {
    formula::Expression value;
    double previous = std::numeric_limits<double>::quiet_NaN();
    double relative = 0;
    bool is_dormant = true;  // 0 at every check so far, so it may be yet to start
  };

  void read_values(const scenario::Setting& values);
  void read_until(const scenario::Setting& stage_settings, const scenario::Stage& stage);

  ObservableScope formulas_;
  std::vector<Column> columns_;
  std::vector<formula::Expression> result_inputs_;
  std::optional<formula::Expression> until_;
  Int64 check_every_ = most_steps;
  std::vector<Change> changes_;
};

// Lets formulas in `scope` use a column by its name.
void define_column(formula::Scope& scope, const Observer::Column& column);

}  // namespace sim::run
