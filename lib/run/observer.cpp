#include "run/observer.hpp"

#include <fmt/core.h>

#include <cmath>

namespace sim::run {

using formula::Expression;
using scenario::Setting;

namespace {

// Evaluated once a step, however many formulas use it.
Expression remembered(const Expression& value) {
  if (value.is_constant()) return value;
  const auto last = std::make_shared<std::pair<double, double>>(-1, 0);
  const auto evaluate = [value, last](const formula::Context& context) {
    if (last->first != context.step) *last = {context.step, value.evaluate(context)};
    return last->second;
  };
  return Expression::uniform(evaluate, value->wave);
}

}  // namespace

ObservableScope::ObservableScope(const scenario::Stage& stage, std::size_t stage_number, sets::Engine& engine,
                                 Device& device)
    : measurements_(device, engine.sets(stage_number)), timed_(stage.timed_scope(stage.dt())), names_(&timed_) {
  engine.define_observables(stage_number, timed_, measurements_);
  for (const Setting& value : stage["observe"]["values"].items())
    timed_.explain(value.name(), "is not defined yet; a value may use only those above it");
  timed_.explain("time", "is written 't' in a formula");
  const sets::Set first = engine.sets(stage_number).front();
  formula::Scope variables;
  first.elements->define_variables(variables);
  for (const std::string& name : variables.names()) {
    timed_.explain(name, fmt::format("belongs to one element, so reduce it, as in mean({} over {})", name, first.name));
  }
}

Observer::Observer(const scenario::Stages& stages, std::size_t stage_number, sets::Engine& engine, Device& device)
    : formulas_(stages[stage_number], stage_number, engine, device) {
  const scenario::Stage& stage = stages[stage_number];
  read_values(stage["observe"]["values"]);
  for (const Setting& result : stage["results"].items()) result_inputs_.push_back(formulas_.bind(result["value"]));
  if (const std::vector<Setting> listed = stages.front()["stages"].items(); !listed.empty())
    read_until(listed[stage_number], stage);
}

bool Observer::until_holds(Int64 step) {
  const formula::Context context{.step = static_cast<double>(step)};
  for (Change& change : changes_) {
    const double now = change.value.evaluate(context);
    const double difference = std::abs(now - change.previous);
    change.relative = difference == 0 ? 0 : difference / std::max(std::abs(now), std::abs(change.previous));
    change.previous = now;
    change.is_dormant &= now == 0;
  }
  return until_ && until_->evaluate(context) != 0;
}

bool Observer::has_idle_change() const {
  return std::ranges::any_of(changes_, [](const Change& change) { return change.relative == 0 && !change.is_dormant; });
}

bool Observer::until_holds_at_end(Int64 step) {
  if (!changes_.empty() && std::ranges::none_of(changes_, &Change::is_dormant)) return false;
  const formula::Context context{.step = static_cast<double>(step)};
  for (Change& change : changes_) change.is_dormant &= change.value.evaluate(context) != 0;
  return until_ && until_->evaluate(context) != 0;
}

void Observer::keep(io::StateArchive& archive) {
  for (Change& change : changes_) {
    archive.value("last check", change.previous);
    archive.value("last change", change.relative);
    archive.value("dormant", change.is_dormant);
  }
}

void Observer::read_values(const Setting& values) {
  for (const Setting& value : values.items()) {
    if (value.name() == "step" || value.name() == "time")
      value.fail("has the name of a column that is always written; choose another");
    if (value.name().empty()) value.fail("needs a name");
    columns_.push_back({value.name(), remembered(formulas_.bind(value))});
    define_column(formulas_.scope(), columns_.back());
  }
}

void Observer::read_until(const Setting& stage_settings, const scenario::Stage& stage) {
  if (!stage_settings["until"].is_given()) {
    for (const char* key : {"check_every", "required"}) {
      if (stage_settings[key].is_given()) stage_settings[key].fail("means nothing without 'until'");
    }
    return;
  }
  const auto with_change = [&](const formula::Syntax& call, const formula::Scope& scope,
                               formula::Binder& binder) -> std::optional<Expression> {
    if (call.name != "change" || call.kind != formula::Syntax::Kind::call)
      return formulas_.extension()(call, scope, binder);
    formula::require_arguments(call, 1);
    const Expression value = binder.bind(call.arguments[0], scope);
    if (&scope != &formulas_.scope()) throw InputError(call.position, "put change(...) outside the reduction");
    changes_.push_back({value});
    return Expression::uniform([this, index = changes_.size() - 1](const formula::Context&) {
      return changes_[index].is_dormant ? std::nan("") : changes_[index].relative;
    });
  };
  until_ = stage_settings["until"].condition(formulas_.scope(), with_change);
  check_every_ = stage_settings["check_every"].integer(stage.constants(), 1, most_steps);
}

void define_column(formula::Scope& scope, const Observer::Column& column) {
  scope.define(column.name, {"one of observe.values", [value = column.value](const Position&) { return value; }, true});
}

}  // namespace sim::run
