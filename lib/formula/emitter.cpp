#include "formula/emitter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "core/kernels/array.hpp"
#include "core/text.hpp"

namespace sim::formula {
namespace {

std::string call_code(const Function& function, std::vector<std::string> arguments) {
  if (function.code.empty()) {
    return fmt::format("per_lane([](auto... v) {{ return ::{}(v...); }}, {})", function.name, join(arguments));
  }
  arguments.resize(4);
  return fmt::format(fmt::runtime(function.code), arguments[0], arguments[1], arguments[2], arguments[3]);
}

}  // namespace

// The statements of one function: a local for each distinct node.
class Emitter::Body {
 public:
  explicit Body(Emitter& emitter) : emitter_(emitter) {}

  std::string local_for(const Expression& expression) {
    if (const auto known = locals_.find(expression.node()); known != locals_.end()) return known->second.name;
    const std::string value = code_for(expression);
    std::string name = fmt::format("v{}", locals_.size());
    statements_ += fmt::format("    const auto {} = {};\n", name, value);
    locals_.emplace(expression.node(), Local{expression, name});
    return name;
  }

  [[nodiscard]] const std::string& statements() const { return statements_; }

 private:
  struct Local {
    Expression owner;  // keeps the node's address from being reused
    std::string name;
  };

  std::string code_for(const Expression& expression) {
    if (!expression->varies_by_element) {
      emitter_.numbers_.push_back(expression);
      return fmt::format("splat<T>(numbers[{}]){}", emitter_.numbers_.size() - 1,
                         expression->type == Type::condition ? " != 0" : "");
    }
    if (expression->kind == Expression::Kind::variable) return fmt::format("T({})", expression->code);
    if (expression->kind == Expression::Kind::lookup) return lookup_code(expression);
    if (emitter_.arithmetic_ == Arithmetic::quick) {
      if (std::optional<std::string> code = quick_code(expression)) return *code;
    }
    return call_code(*expression->function, locals_for(expression->arguments));
  }

  std::vector<std::string> locals_for(const std::vector<Expression>& expressions) {
    std::vector<std::string> names;
    for (const Expression& expression : expressions) names.push_back(local_for(expression));
    return names;
  }

  std::string lookup_code(const Expression& lookup) {
    constexpr std::size_t widest_vector = 16;
    std::vector<double>& tables = emitter_.lookup_tables_;
    const auto [place, is_new] = emitter_.lookup_offsets_.emplace(lookup->table, tables.size());
    if (is_new) {
      tables.insert(tables.end(), lookup->table->begin(), lookup->table->end());
      tables.resize(round_up(tables.size(), widest_vector));
    }
    return fmt::format("element.template lookup<{}>({}, {})", lookup->table->size(), place->second,
                       local_for(lookup->arguments[0]));
  }

  std::optional<std::string> quick_code(const Expression& call) {
    const std::string_view name = call->function->name;
    const std::vector<Expression>& a = call->arguments;
    if (call->function->code.empty()) return fmt::format("quick::{}({})", name, join(locals_for(a)));
    if (name == "/") {
      if (!a[1]->varies_by_element) return join(locals_for({a[0], 1 / a[1]}), " * ");
      const bool is_reciprocal = a[0].is_constant() && a[0]->value == 1;
      const std::string reciprocal = fmt::format("reciprocal({})", local_for(a[1]));
      return is_reciprocal ? reciprocal : local_for(a[0]) + " * " + reciprocal;
    }
    if (name != "+" && name != "-") return std::nullopt;
    for (const int side : {1, 0}) {
      const Expression& product = a[side];
      if (!product->varies_by_element || product->function != find_function("*")) continue;
      const std::vector<std::string> v = locals_for({product->arguments[0], product->arguments[1], a[1 - side]});
      const auto sign = [&](int negated_side) { return name == "-" && side == negated_side ? "-" : ""; };
      return fmt::format("multiply_add({}{}, {}, {}{})", sign(1), v[0], v[1], sign(0), v[2]);
    }
    return std::nullopt;
  }

  Emitter& emitter_;
  std::map<const Expression::Node*, Local> locals_;
  std::string statements_;
};

std::string Emitter::function(std::string_view name, const std::vector<Expression>& results, int overload) {
  Body body(*this);
  std::vector<std::string> locals(results.size());
  std::ranges::transform(results, locals.begin(),
                         [&](const Expression& result) { return body.local_for(result.as_number()); });
  return fmt::format(
      "  template <class T, class Element, class Number>\n"
      "  static Array<T, {}> {}({}const Element& element, const Number* numbers) {{\n{}    return {{{}}};\n  }}\n",
      results.size(), name, overload < 0 ? "" : fmt::format("Index<{}>, ", overload), body.statements(), join(locals));
}

bool Emitter::suits_single_precision() const {
  const auto suits = [](double value) {
    return value == 0 || !std::isfinite(value) || std::abs(std::log10(std::abs(value))) < 16;
  };
  return std::ranges::all_of(lookup_tables_, suits) &&
         std::ranges::all_of(numbers_, [&](const Expression& number) { return suits(number.evaluate()); });
}

bool Emitter::varies_in_time() const {
  return std::ranges::any_of(numbers_, [](const Expression& number) { return number->varies_in_time; });
}

}  // namespace sim::formula
