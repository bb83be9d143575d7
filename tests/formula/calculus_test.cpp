#include <doctest/doctest.h>

#include <cmath>
#include <random>

#include "formula/binder.hpp"
#include "formula/derivative.hpp"
#include "formula/emitter.hpp"
#include "formula/powers.hpp"
#include "formula/rewrite.hpp"

namespace sim::formula {
namespace {

const Expression& x() {
  static const Expression shared = Expression::variable("x", 0);
  return shared;
}

double at(const Expression& formula, double value) { return formula.evaluate({.variables = std::span(&value, 1)}); }

Expression function_of_x(const std::string& text) {
  Scope scope;
  scope.define("x", "", x());
  return bind_built_in(text, scope);
}

// Every function that a user can call may appear, with arithmetic the most often.
Expression random_formula(std::mt19937& random, int depth) {
  if (depth == 0) return random() % 3 == 0 ? Expression(std::uniform_real_distribution(0.2, 2.0)(random)) : x();
  const Function& function = functions()[random() % (random() % 2 == 0 ? 4 : functions().size())];
  if (function.name[0] == '#' || function.type_of(function.arity()) == Type::condition)
    return random_formula(random, depth);
  std::vector<Expression> arguments;
  for (std::size_t i = 0; i < function.arity(); ++i) {
    const Expression argument = random_formula(random, depth - 1);
    arguments.push_back(function.type_of(i) == Type::condition ? Expression::call("<", {argument, 1}) : argument);
  }
  return Expression::call(function.name, arguments);
}

}  // namespace

TEST_CASE("derivatives of random formulas match finite differences") {
  std::mt19937 random(1);
  int compared = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    const Expression formula = random_formula(random, 1 + trial % 3);
    const double place = std::uniform_real_distribution(0.1, 1.9)(random);
    const auto difference = [&](double h) { return (at(formula, place + h) - at(formula, place - h)) / (2 * h); };
    const double slope = at(derivative(formula, x()), place);
    // Two widths agree only where the formula is smooth. A constant such as sqrt(x - x) has no slope by the chain rule.
    const bool is_smooth = std::abs(difference(1e-4) - difference(1e-5)) < 1e-6 * (1 + std::abs(difference(1e-5)));
    if (!is_smooth || !std::isfinite(slope) || std::abs(at(formula, place)) > 1e3) continue;
    CAPTURE(trial);
    CHECK(slope == doctest::Approx(difference(1e-5)).epsilon(1e-6));
    ++compared;
  }
  CHECK(compared > 4000);
}

TEST_CASE("a logarithm has no slope where it has no value") {
  CHECK(std::isnan(at(derivative(function_of_x("log(1 - x)"), x()), 2)));
}

TEST_CASE("collecting powers keeps a formula's value") {
  const Expression square = Expression::variable("square", 0);
  for (const char* text :
       {"4*((2/x)^12 - (2/x)^6)", "3*(x - 1)^2/x", "exp(-2*x)/x^3 - x^5/7 + 1", "-(x*sin(x) - 2*x)/(3*x^2)", "x/x"}) {
    const Expression formula = function_of_x(text);
    CHECK(at(in_terms_of_square({formula}, x(), square)[0], 1.69) == doctest::Approx(at(formula, 1.3)).epsilon(1e-13));
  }
  const std::vector even =
      in_terms_of_square({derivative(function_of_x("(2/x)^12 - (2/x)^6"), x()) / x()}, x(), square);
  CHECK(!Emitter().function("f", even).contains("root"));
}

TEST_CASE("formulas of one shape merge into one") {
  const std::vector variants{function_of_x("2*sin(x) + 5"), function_of_x("3*sin(x) + 5")};
  CHECK(same_shape(variants[0], variants[1]));
  CHECK_FALSE(same_shape(variants[0], function_of_x("2*cos(x) + 5")));
  const Expression merged = merge(variants, {1, 0, 1}, x());
  CHECK(at(merged, 1) == at(variants[0], 1));
  CHECK(at(merged, 2) == at(variants[1], 2));
}

}  // namespace sim::formula
