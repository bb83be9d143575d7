#include "formula/emitter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "core/kernels/array.hpp"
#include "core/text.hpp"
#include "formula/procedure.hpp"

namespace sim::formula {
namespace {

std::string call_code(const Function& function, std::vector<std::string> arguments) {
  if (function.code.empty()) {
    return fmt::format("per_lane([](auto... v) {{ return ::{}(v...); }}, {})", function.name, join(arguments));
  }
  arguments.resize(4);
  return fmt::format(fmt::runtime(function.code), arguments[0], arguments[1], arguments[2], arguments[3]);
}

std::string tag(int overload) { return overload < 0 ? "" : fmt::format("Index<{}>, ", overload); }

bool has_vector_form(const Function& function) {
  constexpr std::array<std::string_view, 5> often_whole{"pow", "log2", "log10", "cbrt", "hypot"};
  return function.code.empty() && !std::ranges::contains(often_whole, function.name);
}

// A stencil's shape is structure. The binder has seen to it that it lies within the halo.
bool is_fixed_look(const Statement& statement) {
  return statement.kind == Statement::Kind::look && std::ranges::all_of(statement.values, &Expression::is_constant);
}

}  // namespace

// The statements of one function: a local for each distinct node.
class Emitter::Body {
 public:
  explicit Body(Emitter& emitter, std::string prefix = "v") : emitter_(emitter), prefix_(std::move(prefix)) {}

  std::string local_for(const Expression& expression) {
    if (const auto known = locals_.find(expression.node()); known != locals_.end()) return known->second.name;
    const std::string value = code_for(expression);
    std::string name = prefix_ + std::to_string(locals_.size());
    statements_ += fmt::format("    const auto {} = {};\n", name, value);
    locals_.emplace(expression.node(), Local{expression, name});
    return name;
  }

  std::vector<std::string> locals_for(const std::vector<Expression>& expressions) {
    std::vector<std::string> names;
    for (const Expression& expression : expressions) names.push_back(local_for(expression));
    return names;
  }

  // The statement that returns these values.
  std::string returning(std::vector<Expression> results) {
    for (Expression& result : results) result = result.as_number();
    const std::string names = join(locals_for(results));
    return fmt::format("{}    return {{{}}};\n", statements_, names);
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
    if (emitter_.arithmetic_ == Arithmetic::quick ||
        (emitter_.arithmetic_ == Arithmetic::vector && has_vector_form(*expression->function))) {
      if (std::optional<std::string> code = quick_code(expression)) return *code;
    }
    if (const std::string_view name = expression->function->name;
        emitter_.arithmetic_ == Arithmetic::lane && (name == "pow" || name == "exp")) {
      return fmt::format("quick::as_lane([](auto... v) {{ return quick::{}(v...); }}, {})", name,
                         join(locals_for(expression->arguments)));
    }
    return call_code(*expression->function, locals_for(expression->arguments));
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
  std::string prefix_;
  std::map<const Expression::Node*, Local> locals_;
  std::string statements_;
};

// A procedure's statements. Vector lanes may take different paths, so each statement has a mask of those that it is
// for.
class Emitter::Block {
 public:
  explicit Block(Emitter& emitter) : emitter_(emitter) {}

  // An empty mask stands for all lanes.
  std::string code(const std::vector<Statement>& statements, const std::string& mask) {
    std::string text;
    for (const Statement& statement : statements) {
      const std::string name = fmt::format("s{}", ++count_);
      Body body(emitter_, name + "v");
      std::vector<std::string> values;
      for (const Expression& value : statement.values)
        values.push_back(is_fixed_look(statement) ? std::to_string(static_cast<int>(value->value))
                                                  : body.local_for(value));
      text += body.statements() + code(statement, values, name, mask);
    }
    return text;
  }

 private:
  std::string code(const Statement& statement, const std::vector<std::string>& values, const std::string& name,
                   const std::string& mask) {
    using Kind = Statement::Kind;
    const std::string local = fmt::format("local[{}]", statement.slot);
    const std::string within = mask.empty() ? "" : mask + " && ";
    const auto assign = [&](const std::string& value) {
      return fmt::format("    {} = {};\n", local,
                         mask.empty() ? value : fmt::format("select({}, {}, {})", mask, value, local));
    };
    const auto branch = [&](const std::vector<Statement>& block, const std::string& own, const std::string& holds) {
      if (block.empty()) return std::string();
      return fmt::format("    if (const auto {0} = {1}{2}; any({0})) {{\n{3}    }}\n", own, within, holds,
                         code(block, own));
    };
    switch (statement.kind) {
      case Kind::assign:
        return assign(values[0]);
      case Kind::draw_uniform:
      case Kind::draw_normal:
        return fmt::format("    {} = draws.{}({}, {});\n", local,
                           statement.kind == Kind::draw_normal ? "normal" : "uniform", statement.site, values[0]);
      case Kind::branch: {
        const std::string first = branch(statement.body, name, values[0]);
        return first + branch(statement.otherwise, name + "else", "!" + values[0]);
      }
      case Kind::count:
        return fmt::format(
            "    for ({0} = {1};; {0} += 1) {{\n    const auto {2} = {3}{0} < {4};\n    if (!any({2})) break;\n{5}    "
            "}}\n",
            local, values[0], name, within, values[1], code(statement.body, name));
      case Kind::look:
        // Not const, or GCC would keep it in memory.
        if (is_fixed_look(statement))
          return fmt::format("    auto other{} = element.template at<{}>();\n", statement.slot, join(values));
        return fmt::format("    auto other{} = element.at({});\n", statement.slot, join(values));
      case Kind::neighbours:
        return fmt::format("    element.for_each_neighbour({}, [&](const auto& other{}) {{\n{}    }});\n", values[0],
                           statement.slot, code(statement.body, mask));
    }
    return "";
  }

  Emitter& emitter_;
  int count_ = 0;
};

std::string Emitter::function(std::string_view name, const Procedure& procedure, const std::vector<Expression>& results,
                              int overload) {
  const std::string statements = Block(*this).code(procedure.statements, "");
  return fmt::format(
      "  template <class T, class Element, class Number, class Draws>\n"
      "  static Array<T, {}> {}({}const Element& element, const Number* numbers, const Draws& draws) {{\n"
      "    Array<T, {}> local{{}};\n{}{}  }}\n",
      results.size(), name, tag(overload), procedure.locals, statements, Body(*this).returning(results));
}

std::string Emitter::function(std::string_view name, const std::vector<Expression>& results, int overload) {
  return fmt::format(
      "  template <class T, class Element, class Number>\n"
      "  static Array<T, {}> {}({}const Element& element, const Number* numbers) {{\n{}  }}\n",
      results.size(), name, tag(overload), Body(*this).returning(results));
}

std::string Emitter::function(Arithmetic arithmetic, std::string_view name, const std::vector<Expression>& results,
                              int overload) {
  const Arithmetic usual = std::exchange(arithmetic_, arithmetic);
  std::string code = function(name, results, overload);
  arithmetic_ = usual;
  return code;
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
