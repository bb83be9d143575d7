#include "formula/expression.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

namespace sim::formula {

Expression::Expression(double value, Type type) : Expression(Node{.type = type, .value = value}) {}

Expression Expression::uniform(std::function<double(const Context&)> value, int wave) {
  return Expression(Node{.kind = Kind::uniform, .uniform = std::move(value), .wave = wave, .varies_in_time = true});
}

Expression Expression::variable(std::string code, int slot) {
  return Expression(Node{.kind = Kind::variable, .code = std::move(code), .slot = slot, .varies_by_element = true});
}

Expression Expression::step() {
  static const Expression shared = uniform([](const Context& context) { return context.step; });
  return shared;
}

Expression Expression::call(std::string_view function, std::vector<Expression> arguments) {
  Node node{.kind = Kind::call, .function = find_function(function), .arguments = std::move(arguments)};
  if (node.function == nullptr || node.function->arity() != node.arguments.size()) {
    throw std::logic_error("bad call of " + std::string(function));
  }
  node.type = node.function->type_of(node.arguments.size());
  for (std::size_t i = 0; i < node.arguments.size(); ++i) {
    Expression& argument = node.arguments[i];
    if (node.function->type_of(i) == Type::number) argument = argument.as_number();
    node.varies_by_element |= argument->varies_by_element;
    node.varies_in_time |= argument->varies_in_time;
    node.wave = std::max(node.wave, argument->wave);
  }
  Expression result(std::move(node));
  if (result->varies_by_element || result->varies_in_time) return result;
  return {result.evaluate(), result->type};
}

Expression Expression::lookup(std::shared_ptr<const std::vector<double>> table, const Expression& index) {
  Expression result(Node{.kind = Kind::lookup,
                         .wave = index->wave,
                         .table = std::move(table),
                         .arguments = {index},
                         .varies_by_element = index->varies_by_element,
                         .varies_in_time = index->varies_in_time});
  return index.is_constant() ? result.evaluate() : result;
}

Expression Expression::with_arguments(std::vector<Expression> arguments) const {
  if (node_->kind == Kind::lookup) return lookup(node_->table, arguments[0]);
  return call(node_->function->name, std::move(arguments));
}

double Expression::evaluate(const Context& context) const {
  if (node_->kind == Kind::constant) return node_->value;
  if (node_->kind == Kind::uniform) return node_->uniform(context);
  if (node_->kind == Kind::variable) {
    if (static_cast<std::size_t>(node_->slot) >= context.variables.size()) throw std::logic_error("no " + node_->code);
    return context.variables[node_->slot];
  }
  if (node_->kind == Kind::lookup) {
    const double index = std::fmax(node_->arguments[0].evaluate(context), 0);
    return (*node_->table)[static_cast<std::size_t>(std::min(index, static_cast<double>(node_->table->size() - 1)))];
  }
  std::array<double, 4> values{};
  for (std::size_t i = 0; i < node_->arguments.size(); ++i) values.at(i) = node_->arguments[i].evaluate(context);
  return node_->function->evaluate(values.data());
}

Expression Expression::as_number() const { return node_->type == Type::number ? *this : call("if", {*this, 1, 0}); }

bool Expression::same_as(const Expression& other) const {
  if (node_ == other.node_) return true;
  return node_->kind == other->kind && node_->kind != Kind::uniform && node_->value == other->value &&
         node_->code == other->code && node_->function == other->function && node_->table == other->table &&
         std::ranges::equal(node_->arguments, other->arguments, &Expression::same_as);
}

}  // namespace sim::formula
