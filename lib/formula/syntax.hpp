#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"

namespace sim::formula {

constexpr std::size_t longest_formula = 16384;
constexpr int deepest_nesting = 100;
// A chain such as a + b + c is as deep as it is long.
constexpr int deepest_tree = 1000;

// A formula as written, before its names mean anything.
struct Syntax {
  enum class Kind { number, name, call, reduction };

  Kind kind = Kind::number;
  Position position;
  double number = 0;
  std::string name;               // of the variable, function, operator or reduction
  std::vector<Syntax> arguments;  // of a reduction: the value, the set's name, then the condition if there is one
  int depth = 1;
};

// `start` is where the text begins in its source.
Syntax parse(std::string_view text, const Position& start);

// Whether a formula could refer to something by this name.
bool is_name(std::string_view text);

}  // namespace sim::formula
