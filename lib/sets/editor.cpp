#include "sets/editor.hpp"

#include <fmt/core.h>

#include <limits>

#include "sets/engine.hpp"

namespace sim::sets {

using formula::Expression;

std::unique_ptr<Editor> Engine::editor(std::size_t /*stage*/, const KernelSettings& /*kernel*/,
                                       const std::vector<Set>& /*sets*/) {
  return nullptr;
}

std::map<std::string, Writable> Editor::writable_fields(const UserFields& fields) {
  std::map<std::string, Writable> all;
  for (std::size_t i = 0; i < fields.names().size(); ++i)
    all[fields.names()[i]] = {fmt::format("set_field({}, value)", i)};
  return all;
}

bool Editor::changes_more_than(const UserFields& fields, const formula::Procedure& procedure) {
  return std::ranges::any_of(procedure.results, [&](const auto& result) {
    return !result.name.ends_with("()") && !std::ranges::contains(fields.names(), result.name);
  });
}

bool Editor::looks_at_changed(const UserFields& fields, const formula::Procedure& procedure) {
  for (std::size_t i = 0; i < fields.names().size(); ++i) {
    if (procedure.assigns(fields.names()[i]) && procedure.reads_of_others(fmt::format("field({})", i))) return true;
  }
  return false;
}

Writable Editor::positive(std::string setter, bool may_be_zero) {
  const auto checked = [may_be_zero](const Expression& /*before*/, const Expression& after) {
    return choose(Expression::call(may_be_zero ? ">=" : ">", {after, 0}), after,
                  std::numeric_limits<double>::quiet_NaN());
  };
  return {std::move(setter), checked, may_be_zero ? "finite, and not negative" : "finite and positive"};
}

}  // namespace sim::sets
