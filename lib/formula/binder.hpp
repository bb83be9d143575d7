#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "formula/scope.hpp"

namespace sim::formula {

// Turns the syntax of one formula into an expression.
class Binder {
 public:
  // Gets first refusal of each call and reduction. Observables add theirs this way.
  using Extension = std::function<std::optional<Expression>(const Syntax&, const Scope&, Binder&)>;

  // `place` names the formula within the scenario, so that its draws do not depend on any other formula.
  explicit Binder(std::string_view place, Extension extension = {});

  Expression bind(const Syntax& syntax, const Scope& scope);
  Expression bind_condition(const Syntax& syntax, const Scope& scope);

 private:
  Expression bind_call(const Syntax& call, const Scope& scope);
  Expression bind_distribution(const Syntax& call, const Scope& scope);

  std::uint32_t next_site_;
  Extension extension_;
};

// The number of the first draw at a place in the scenario. Later draws there count on from it.
std::uint32_t first_site(std::string_view place);

// For formulas in sim's own tables.
Expression bind_built_in(std::string_view text, const Scope& scope);

void require_arguments(const Syntax& call, std::size_t count);

}  // namespace sim::formula
