#include "sets/measurements.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "core/text.hpp"
#include "sets/kernels/reduce.hpp"

namespace sim::sets {

using formula::Expression;
using formula::Syntax;

namespace {

const std::vector<std::string> operations{"mean", "sum", "min", "max", "count"};

formula::Scope element_scope(const formula::Scope& scope, const Elements& elements) {
  formula::Scope inner(&scope);
  elements.define_variables(inner);
  return inner;
}

}  // namespace

formula::Binder::Extension Measurements::extension() {
  return [this](const Syntax& syntax, const formula::Scope& scope,
                formula::Binder& binder) -> std::optional<Expression> {
    if (syntax.kind == Syntax::Kind::reduction) return bind_reduction(syntax, scope, binder);
    if (syntax.name == "probe") return bind_probe(syntax, scope, binder);
    if (syntax.arguments.size() == 1 && std::ranges::contains(operations, syntax.name)) {
      throw InputError(syntax.position,
                       fmt::format("say what to reduce over, as in {}(... over {})", syntax.name, sets_.front().name));
    }
    return std::nullopt;
  };
}

Expression Measurements::reduce(std::string_view operation, const Elements& elements, const Expression& value,
                                const Expression& condition) {
  const int wave = std::max(value->wave, condition->wave);
  ReductionPass& pass = reductions_.try_emplace({&elements, wave}, device_, elements, wave).first->second;
  if (operation == "sum") return pass.sum(choose(condition, value, 0));
  const Expression count = pass.sum(choose(condition, 1, 0));
  if (operation == "mean") return pass.sum(choose(condition, value, 0)) / count;
  const double sign = operation == "max" ? 1 : -1;
  const Expression greatest = pass.maximum(choose(condition, sign * value, lowest));
  // The pass starts from a finite number, which only minus infinity fails to beat.
  const Expression extreme =
      sign * choose(Expression::call("==", {greatest, lowest}), -std::numeric_limits<double>::infinity(), greatest);
  return choose(Expression::call(">", {count, 0}), extreme, std::numeric_limits<double>::quiet_NaN());
}

std::vector<Program> Measurements::programs() {
  std::vector<Program> all;
  for (auto& [key, pass] : reductions_) all.push_back(pass.program());
  for (auto& [key, pass] : probes_) all.push_back(pass.program());
  return all;
}

Expression Measurements::bind_reduction(const Syntax& syntax, const formula::Scope& scope, formula::Binder& binder) {
  if (!std::ranges::contains(operations, syntax.name)) {
    throw InputError(syntax.position,
                     fmt::format("unknown reduction '{}'. {}", syntax.name, suggest(syntax.name, operations)));
  }
  const Set& set = find_set(sets_, syntax.arguments[1].name, syntax.arguments[1].position);
  const formula::Scope inner = element_scope(scope, *set.elements);
  const Expression value = binder.bind(syntax.arguments[0], inner);
  Expression condition = set.membership;
  if (syntax.arguments.size() > 2)
    condition = Expression::call("and", {condition, binder.bind_condition(syntax.arguments[2], inner)});
  return reduce(syntax.name == "count" ? "sum" : syntax.name, *set.elements, value, condition);
}

Expression Measurements::bind_probe(const Syntax& syntax, const formula::Scope& scope, formula::Binder& binder) {
  const Set& set = find_set(sets_, "cells", syntax.position);
  std::vector<double> point;
  for (std::size_t i = 1; i < syntax.arguments.size(); ++i) {
    const Expression coordinate = binder.bind(syntax.arguments[i], scope);
    if (!coordinate.is_constant()) throw InputError(syntax.arguments[i].position, "a probe must stay in one place");
    point.push_back(coordinate->value);
  }
  const std::vector<WeightedElement> around = set.elements->around(point);
  if (around.empty()) {
    throw InputError(syntax.position,
                     "a probe takes a value and then a point inside the box, with one coordinate for each axis");
  }
  const Expression value = binder.bind(syntax.arguments[0], element_scope(scope, *set.elements));
  ProbePass& pass = probes_.try_emplace({set.elements, value->wave}, device_, *set.elements, value->wave).first->second;
  return pass.probe(value, set.membership, around);
}

}  // namespace sim::sets
