#include "formula/derivative.hpp"

#include <map>

#include "formula/binder.hpp"

namespace sim::formula {
namespace {

// The slope of each smooth function f(a) or f(a, b) along each argument.
const std::map<std::string_view, std::vector<std::string_view>> slopes{
    {"*", {"b", "a"}},
    {"/", {"1/b", "-f/b"}},
    {"%", {"1", "-floor(a/b)"}},
    {"abs", {"sign(a)"}},
    {"pow", {"b*pow(a, b - 1)", "f*log(a)"}},
    {"sqrt", {"0.5/f"}},
    {"cbrt", {"1/(3*f*f)"}},
    {"hypot", {"a/f", "b/f"}},
    {"exp", {"f"}},
    {"log", {"if(a < 0, 0/0, 1/a)"}},
    {"log2", {"if(a < 0, 0/0, 1/log(2)/a)"}},
    {"log10", {"if(a < 0, 0/0, 1/log(10)/a)"}},
    {"sin", {"cos(a)"}},
    {"cos", {"-sin(a)"}},
    {"tan", {"1 + f*f"}},
    {"asin", {"1/sqrt(1 - a*a)"}},
    {"acos", {"-1/sqrt(1 - a*a)"}},
    {"atan", {"1/(1 + a*a)"}},
    {"atan2", {"b/(a*a + b*b)", "-a/(a*a + b*b)"}},
    {"sinh", {"cosh(a)"}},
    {"cosh", {"sinh(a)"}},
    {"tanh", {"1 - f*f"}},
    {"asinh", {"1/sqrt(a*a + 1)"}},
    {"acosh", {"1/sqrt(a*a - 1)"}},
    {"atanh", {"1/(1 - a*a)"}},
    {"erf", {"2/sqrt(acos(-1))*exp(-a*a)"}},
    {"erfc", {"-2/sqrt(acos(-1))*exp(-a*a)"}},
};

// Empty where it is zero by the formula's structure, whatever its numbers.
using Slope = std::optional<Expression>;

Slope add(const Slope& a, const Slope& b) { return a && b ? *a + *b : a ? a : b; }
Slope negate(const Slope& a) { return a ? Slope(-*a) : a; }

Slope either(const Expression& condition, const Slope& if_true, const Slope& if_false) {
  if (!if_true && !if_false) return std::nullopt;
  return choose(condition, if_true.value_or(0), if_false.value_or(0));
}

class Differentiator {
 public:
  explicit Differentiator(Expression variable) : variable_(std::move(variable)) {}

  Slope of(const Expression& formula) {
    if (formula.same_as(variable_)) return one_;
    if (const auto found = known_.find(formula.node()); found != known_.end()) return found->second;
    const bool may_change = formula->kind == Expression::Kind::call && formula->varies_by_element;
    return known_[formula.node()] = may_change ? of_call(formula) : std::nullopt;
  }

 private:
  Slope of_call(const Expression& call) {
    const std::string_view name = call->function->name;
    const std::vector<Expression>& a = call->arguments;
    const auto less = [](const Expression& low, const Expression& high) { return Expression::call("<", {low, high}); };
    if (name == "+") return add(of(a[0]), of(a[1]));
    if (name == "-") return add(of(a[0]), negate(of(a[1])));
    if (name == "negate") return negate(of(a[0]));
    if (name == "if") return either(a[0], of(a[1]), of(a[2]));
    if (name == "min") return either(less(a[0], a[1]), of(a[0]), of(a[1]));
    if (name == "max") return either(less(a[1], a[0]), of(a[0]), of(a[1]));
    if (name == "clamp") {
      return either(less(a[2], Expression::call("max", {a[0], a[1]})), of(a[2]),
                    either(less(a[0], a[1]), of(a[1]), of(a[0])));
    }
    return slopes.contains(name) ? by_chain_rule(call, slopes.at(name)) : std::nullopt;
  }

  Slope by_chain_rule(const Expression& call, const std::vector<std::string_view>& partials) {
    Scope scope;
    scope.define("f", "", call);
    scope.define("a", "", call->arguments.front());
    scope.define("b", "", call->arguments.back());
    Slope total;
    for (std::size_t i = 0; i < partials.size(); ++i) {
      const Slope inner = of(call->arguments[i]);
      if (!inner) continue;
      const Expression outer = bind_built_in(partials[i], scope);
      total = add(total, inner->node() == one_.node() ? outer : outer * *inner);
    }
    return total;
  }

  Expression variable_;
  Expression one_ = 1;
  std::map<const Expression::Node*, Slope> known_;
};

}  // namespace

Expression derivative(const Expression& formula, const Expression& variable) {
  return Differentiator(variable).of(formula).value_or(0);
}

}  // namespace sim::formula
