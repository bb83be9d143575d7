#pragma once

#include "formula/syntax.hpp"

namespace sim::formula {

// A statement as written, before its names mean anything.
struct StatementSyntax {
  enum class Kind { let, assign, branch, loop, call };

  Kind kind = Kind::call;
  Syntax subject;              // the name that gets a value, the condition, or the call
  std::vector<Syntax> values;  // the value; or a loop's two ends, or the one call that it goes over
  std::vector<StatementSyntax> body;
  std::vector<StatementSyntax> otherwise;
};

std::vector<StatementSyntax> parse_statements(std::string_view text, const Position& start);

// The names that statements assign to, each at its first place, with "stop()" if they call that.
std::vector<Syntax> assigned_names(const std::vector<StatementSyntax>& statements);

}  // namespace sim::formula
