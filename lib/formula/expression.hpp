#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formula/functions.hpp"

namespace sim::formula {

// What a formula may depend on when the host evaluates it.
struct Context {
  double step = 0;
  std::span<const double> variables;
};

// A typed, immutable tree whose names are resolved. Constants are folded as it is built.
class Expression {
 public:
  enum class Kind {
    constant,
    uniform,   // changes during the run, but is the same for every element; the host evaluates it
    variable,  // belongs to one element
    lookup,    // an entry of a table
    call
  };

  struct Node {
    Kind kind = Kind::constant;
    Type type = Type::number;
    double value = 0;
    std::function<double(const Context&)> uniform;
    int wave = 0;  // how many rounds of measurement on the device must come before this has a value
    std::string code;
    int slot = -1;
    const Function* function = nullptr;
    std::shared_ptr<const std::vector<double>> table;
    std::vector<Expression> arguments;
    bool varies_by_element = false;
    bool varies_in_time = false;
  };

  Expression(double value = 0, Type type = Type::number);  // NOLINT(google-explicit-constructor)
  static Expression uniform(std::function<double(const Context&)> value, int wave = 0);
  // `code` is C++ in terms of `element`. `slot` is its place in Context::variables, if the host is to evaluate it.
  static Expression variable(std::string code, int slot = -1);
  // Conditions become 0 or 1 where a number is wanted.
  static Expression call(std::string_view function, std::vector<Expression> arguments);
  // The entry at the whole part of `index`, or the nearest that there is.
  static Expression lookup(std::shared_ptr<const std::vector<double>> table, const Expression& index);
  // The number of steps done so far.
  static Expression step();

  const Node* operator->() const { return node_.get(); }
  [[nodiscard]] const Node* node() const { return node_.get(); }
  [[nodiscard]] bool is_constant() const { return node_->kind == Kind::constant; }
  [[nodiscard]] bool is_zero() const { return is_constant() && node_->value == 0; }
  [[nodiscard]] double evaluate(const Context& context = {}) const;
  [[nodiscard]] Expression as_number() const;
  // This call or lookup, of other arguments.
  [[nodiscard]] Expression with_arguments(std::vector<Expression> arguments) const;
  // Whether the two are the same formula, node for node.
  [[nodiscard]] bool same_as(const Expression& other) const;

 private:
  explicit Expression(Node node) : node_(std::make_shared<const Node>(std::move(node))) {}

  std::shared_ptr<const Node> node_;
};

inline Expression choose(const Expression& condition, const Expression& if_true, const Expression& if_false) {
  return Expression::call("if", {condition, if_true, if_false});
}

inline Expression operator-(const Expression& a) { return Expression::call("negate", {a}); }
inline Expression operator+(const Expression& a, const Expression& b) { return Expression::call("+", {a, b}); }
inline Expression operator-(const Expression& a, const Expression& b) { return Expression::call("-", {a, b}); }
inline Expression operator*(const Expression& a, const Expression& b) { return Expression::call("*", {a, b}); }
inline Expression operator/(const Expression& a, const Expression& b) { return Expression::call("/", {a, b}); }

}  // namespace sim::formula
