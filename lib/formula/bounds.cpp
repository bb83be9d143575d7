#include "formula/bounds.hpp"

#include <algorithm>
#include <cmath>

namespace sim::formula {
namespace {

// For a function that is monotonic in each argument, the extremes lie at the corners.
Bounds at_corners(const Function& function, const std::vector<Bounds>& arguments) {
  Bounds found{Bounds{}.high, Bounds{}.low};
  for (unsigned corner = 0; corner < 1U << arguments.size(); ++corner) {
    std::array<double, 4> values{};
    for (std::size_t i = 0; i < arguments.size(); ++i)
      values.at(i) = (corner >> i & 1) != 0 ? arguments[i].high : arguments[i].low;
    const double value = function.evaluate(values.data());
    if (std::isnan(value)) return {};
    found = {std::min(found.low, value), std::max(found.high, value)};
  }
  return found;
}

double may_hold(const Bounds& condition) { return condition.low == 0 && condition.high == 0 ? 0 : 1; }

Bounds of_magnitude(const Bounds& value) {
  return {std::max({value.low, -value.high, 0.0}), std::max(-value.low, value.high)};
}

Bounds of_square(const Bounds& root) {
  const auto [least, most] = of_magnitude(root);
  return {least * least, most * most};
}

Bounds of_call(const Function& function, const std::vector<Bounds>& a) {
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::contains(names, function.name);
  };
  if (is_among({"+", "-", "*", "negate", "min", "max", "clamp", "floor", "ceil", "round", "sign"}) ||
      (function.name == "/" && (a[1].low > 0 || a[1].high < 0)))
    return at_corners(function, a);
  // A NaN makes a comparison false, so none is ever known to be true.
  if (is_among({"<", "<=", ">", ">="})) return {0, at_corners(function, a).high};
  if (is_among({"and", "or"})) return {0, function.evaluate(std::array{may_hold(a[0]), may_hold(a[1])}.data())};
  if (function.name == "if") return {std::min(a[1].low, a[2].low), std::max(a[1].high, a[2].high)};
  if (function.name == "%") return {std::min(a[1].low, 0.0), std::max(a[1].high, 0.0)};
  if (function.name == "abs") return of_magnitude(a[0]);
  if (function.name == "hypot") return at_corners(function, {of_magnitude(a[0]), of_magnitude(a[1])});
  if (function.name == "sqrt") return {std::sqrt(std::max(a[0].low, 0.0)), std::sqrt(std::max(a[0].high, 0.0))};
  return is_among({"sin", "cos", "tanh"}) ? Bounds{-1, 1} : Bounds{};
}

}  // namespace

Bounds bounds_of(const Expression& formula, const std::map<int, Bounds>& known) {
  std::map<const Expression::Node*, Bounds> seen;
  const std::function<Bounds(const Expression&)> visit = [&](const Expression& part) -> Bounds {
    if (part.is_constant() && !std::isnan(part->value)) return {part->value, part->value};
    if (part->kind != Expression::Kind::call) return known.contains(part->slot) ? known.at(part->slot) : Bounds{};
    if (const auto found = seen.find(part.node()); found != seen.end()) return found->second;
    std::vector<Bounds> arguments;
    for (const Expression& argument : part->arguments) arguments.push_back(visit(argument));
    const bool is_square = part->function->name == "*" && part->arguments[0].node() == part->arguments[1].node();
    return seen[part.node()] = is_square ? of_square(arguments[0]) : of_call(*part->function, arguments);
  };
  return visit(formula);
}

}  // namespace sim::formula
