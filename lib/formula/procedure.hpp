#pragma once

#include <cstdint>

#include "formula/scope.hpp"
#include "formula/statement_syntax.hpp"

namespace sim::formula {

// How far at() reaches along each axis.
constexpr int halo = 2;
// Of one element in one call, nested loops included.
constexpr double most_turns = 1e7;
// A procedure's locals follow this many of the element's own slots in Context::variables.
constexpr int first_local_slot = 1024;

struct Statement {
  enum class Kind {
    assign,  // values[0] to a local
    draw_uniform,
    draw_normal,  // to a local; values[0] counts the loop turns so far
    branch,       // on values[0]
    count,        // a local from values[0] up to values[1]
    look,         // at the element that is `values` away
    neighbours    // those within values[0]
  };

  Kind kind;
  int slot = 0;  // the number of the local, or of the other element
  std::vector<Expression> values;
  int site = 0;  // counts the draws
  std::vector<Statement> body;
  std::vector<Statement> otherwise;
};

// A kernel's code with its names resolved, and with every loop and index shown to be in bounds.
struct Procedure {
  struct Result {
    std::string name;
    Position position;  // of its first assignment
    Expression before;
    Expression after;  // a local
  };

  std::vector<Statement> statements;
  int locals = 1;
  int others = 0;               // how many of its statements look at other elements
  std::vector<Result> results;  // what it assigns of the element, and each action that it calls, as "stop()": 0 or 1
  double reach = 0;             // of neighbours()
  std::uint32_t first_site = 0;

  [[nodiscard]] bool assigns(std::string_view name) const;
  // Whether it reads a variable, of any element, whose C++ has this in it.
  [[nodiscard]] bool reads(std::string_view code) const;
  // Likewise of an element other than its own. `member` is how the C++ goes on after the dot.
  [[nodiscard]] bool reads_of_others(std::string_view member) const;
};

// What code may do with the elements of one set, beyond reading them.
struct Abilities {
  std::string set_name;
  std::vector<std::string> writable;
  // The variables of other elements, in terms of `element`: for at(), with its number of axes, or for neighbours().
  const Scope* others = nullptr;
  int axes = 0;
  double longest_reach = 0;
  bool can_stop = false;
  bool can_divide = false;  // and remove
};

// `place` names the code within the scenario, as for a Binder.
Procedure bind_procedure(const std::vector<StatementSyntax>& code, std::string_view place, const Scope& scope,
                         const Abilities& abilities);

// The host's evaluation, for one element that looks at no other: the value of each result.
std::vector<double> evaluate(const Procedure& procedure, const Context& context, std::uint32_t seed, std::int64_t id);

}  // namespace sim::formula
