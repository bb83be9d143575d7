#include "formula/emitter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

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
  explicit Body(std::vector<Expression>& numbers) : numbers_(numbers) {}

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
      numbers_.push_back(expression);
      return fmt::format("splat<T>(numbers[{}]){}", numbers_.size() - 1,
                         expression->type == Type::condition ? " != 0" : "");
    }
    if (expression->kind == Expression::Kind::variable) return fmt::format("T({})", expression->code);
    std::vector<std::string> arguments;
    for (const Expression& argument : expression->arguments) arguments.push_back(local_for(argument));
    return call_code(*expression->function, arguments);
  }

  std::vector<Expression>& numbers_;
  std::map<const Expression::Node*, Local> locals_;
  std::string statements_;
};

std::string Emitter::function(std::string_view name, const std::vector<Expression>& results, int overload) {
  Body body(numbers_);
  std::vector<std::string> locals(results.size());
  std::ranges::transform(results, locals.begin(),
                         [&](const Expression& result) { return body.local_for(result.as_number()); });
  return fmt::format(
      "  template <class T, class Element, class Number>\n"
      "  static Array<T, {}> {}({}const Element& element, const Number* numbers) {{\n{}    return {{{}}};\n  }}\n",
      results.size(), name, overload < 0 ? "" : fmt::format("Index<{}>, ", overload), body.statements(), join(locals));
}

bool Emitter::varies_in_time() const {
  return std::ranges::any_of(numbers_, [](const Expression& number) { return number->varies_in_time; });
}

}  // namespace sim::formula
