#include "formula/powers.hpp"

#include <algorithm>
#include <map>
#include <optional>

namespace sim::formula {
namespace {

// Empty for a 1 that needs no multiplication.
using Factor = std::optional<Expression>;

Factor times(const Factor& a, const Factor& b) { return a && b ? *a * *b : a ? a : b; }
Factor inverse(const Factor& a) { return a ? Factor(1 / *a) : a; }

struct Coefficient {
  Factor shared;  // by all elements
  Factor own;

  [[nodiscard]] Factor whole() const { return times(shared, own); }
};

// By the power of the length.
using Sum = std::map<int, Coefficient>;

Sum single(const Expression& value) {
  return {{0, value->varies_by_element ? Coefficient{{}, value} : Coefficient{value}}};
}

class Collector {
 public:
  Collector(const Expression& length, Expression square) : square_(std::move(square)) {
    sums_.emplace(length.node(), Sum{{1, {}}});
  }

  Expression rewritten(const Expression& formula) {
    if (const auto found = values_.find(formula.node()); found != values_.end()) return found->second;
    Factor total;
    for (const auto& [exponent, coefficient] : collected(formula)) {
      const Expression term = times(coefficient.whole(), power(exponent)).value_or(1);
      total = total ? *total + term : term;
    }
    return values_[formula.node()] = *total;
  }

 private:
  // Past this, a coefficient could overflow where the formula as written does not.
  static constexpr int highest_power = 32;

  const Sum& collected(const Expression& formula) {
    if (const auto found = sums_.find(formula.node()); found != sums_.end()) return found->second;
    if (!formula->varies_by_element || formula->arguments.empty()) return sums_[formula.node()] = single(formula);
    if (std::optional<Sum> sum = expanded(formula)) return sums_[formula.node()] = std::move(*sum);
    std::vector<Expression> arguments;
    for (const Expression& argument : formula->arguments) arguments.push_back(rewritten(argument));
    return sums_[formula.node()] = single(formula.with_arguments(arguments));
  }

  std::optional<Sum> expanded(const Expression& formula) {
    if (formula->kind != Expression::Kind::call) return std::nullopt;
    const std::string_view name = formula->function->name;
    const Sum& a = collected(formula->arguments.front());
    const Sum& b = collected(formula->arguments.back());
    if (name == "+") return add(a, b);
    if (name == "-") return add(a, scale(b, 0, {-1}));
    if (name == "negate") return scale(a, 0, {-1});
    if (name == "*") return b.size() == 1 ? multiply(a, b) : multiply(b, a);
    if (name != "/" || b.size() != 1) return std::nullopt;
    const auto& [exponent, divisor] = *b.begin();
    return multiply(a, {{-exponent, {inverse(divisor.shared), inverse(divisor.own)}}});
  }

  static Sum add(Sum total, const Sum& more) {
    for (const auto& [exponent, coefficient] : more) {
      if (!total.contains(exponent)) {
        total[exponent] = coefficient;
        continue;
      }
      Coefficient& known = total[exponent];
      const auto node = [](const Factor& factor) { return factor ? factor->node() : nullptr; };
      if (node(known.own) == node(coefficient.own)) {
        known.shared = known.shared.value_or(1) + coefficient.shared.value_or(1);
      } else {
        known = {{}, known.whole().value_or(1) + coefficient.whole().value_or(1)};
      }
    }
    return total;
  }

  static Sum scale(const Sum& sum, int exponent, const Coefficient& factor) {
    Sum product;
    for (const auto& [own_exponent, coefficient] : sum) {
      product[own_exponent + exponent] = {times(coefficient.shared, factor.shared), times(coefficient.own, factor.own)};
    }
    return product;
  }

  static std::optional<Sum> multiply(const Sum& sum, const Sum& term) {
    const auto& [exponent, factor] = *term.begin();
    const int highest = std::max(std::abs(sum.begin()->first + exponent), std::abs(sum.rbegin()->first + exponent));
    if (term.size() > 1 || (sum.size() > 1 && factor.own) || highest > highest_power) return std::nullopt;
    return scale(sum, exponent, factor);
  }

  Factor power(int exponent) {
    if (exponent == 0) return std::nullopt;
    if (const auto found = powers_.find(exponent); found != powers_.end()) return found->second;
    return powers_[exponent] = build_power(exponent);
  }

  Factor build_power(int exponent) {
    if (exponent == 2) return square_;
    if (exponent == -2) return 1 / square_;
    if (exponent == -1) return Expression::call("#inverse_root", {square_});
    if (exponent % 2 != 0) return times(power(exponent + 1), power(-1));
    const int half = exponent / 4 * 2;
    return times(power(half), power(exponent - half));
  }

  Expression square_;
  std::map<const Expression::Node*, Sum> sums_;
  std::map<const Expression::Node*, Expression> values_;
  std::map<int, Factor> powers_;
};

}  // namespace

std::vector<Expression> in_terms_of_square(const std::vector<Expression>& formulas, const Expression& length,
                                           const Expression& square) {
  Collector collector(length, square);
  std::vector<Expression> rewritten;
  for (const Expression& formula : formulas) rewritten.push_back(collector.rewritten(formula));
  return rewritten;
}

}  // namespace sim::formula
