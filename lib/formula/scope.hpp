#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formula/expression.hpp"
#include "formula/syntax.hpp"

namespace sim::formula {

// What identifies a random draw, apart from its place in the scenario.
struct DrawKey {
  double seed = 0;
  Expression element;
  Expression step;
  std::function<Expression()> source;  // if given, it makes each draw in (0, 1), and the rest is not used
};

// The names that a formula can see. A scope adds to its parent, which must outlive it.
class Scope {
 public:
  struct Definition {
    std::string meaning;  // as in "a parameter"
    std::function<Expression(const Position& use)> value;
    bool yields = false;  // an inner scope may hide it, which is otherwise an error
    bool hides = false;   // it takes the place of whatever an outer scope means by the name
  };

  explicit Scope(const Scope* parent = nullptr)
      : parent_(parent), draws_(parent != nullptr ? parent->draws_ : std::nullopt) {}

  void define(const std::string& name, Definition definition);
  void define(const std::string& name, const std::string& meaning, const Expression& value);
  // Using the name here is an error with this explanation.
  void explain(const std::string& name, const std::string& explanation);

  [[nodiscard]] Expression look_up(const std::string& name, const Position& use) const;
  [[nodiscard]] std::vector<std::string> names() const;

  [[nodiscard]] const std::optional<DrawKey>& draws() const { return draws_; }
  void set_draws(std::optional<DrawKey> key) { draws_ = std::move(key); }

 private:
  const Scope* parent_;
  std::optional<DrawKey> draws_;
  std::multimap<std::string, Definition> definitions_;
  std::map<std::string, std::string> explanations_;
};

}  // namespace sim::formula
