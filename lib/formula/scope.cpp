#include "formula/scope.hpp"

#include <fmt/core.h>

#include "core/text.hpp"

namespace sim::formula {

void Scope::define(const std::string& name, Definition definition) {
  definitions_.emplace(name, std::move(definition));
}

void Scope::define(const std::string& name, const std::string& meaning, const Expression& value) {
  define(name, {meaning, [value](const Position&) { return value; }});
}

void Scope::explain(const std::string& name, const std::string& explanation) { explanations_[name] = explanation; }

Expression Scope::look_up(const std::string& name, const Position& use) const {
  std::vector<const Definition*> found;
  const std::string* explanation = nullptr;
  for (const Scope* scope = this; scope != nullptr; scope = scope->parent_) {
    const bool is_taken = !found.empty();
    for (auto [entry, end] = scope->definitions_.equal_range(name); entry != end; ++entry) {
      if (!is_taken || !entry->second.yields) found.push_back(&entry->second);
    }
    if (!found.empty() && found.back()->hides) break;
    if (explanation == nullptr && scope->explanations_.contains(name)) explanation = &scope->explanations_.at(name);
  }
  if (found.empty() && explanation != nullptr) throw InputError(use, fmt::format("'{}' {}", name, *explanation));
  if (found.empty()) throw InputError(use, fmt::format("unknown name '{}'. {}", name, suggest(name, names())));

  Expression value = found[0]->value(use);
  for (std::size_t i = 1; i < found.size(); ++i) {
    if (found[i]->value(use).same_as(value)) continue;
    throw InputError(use, fmt::format("'{}' could mean two things here: {} or {}. Rename the one that you defined.",
                                      name, found[0]->meaning, found[i]->meaning));
  }
  return value;
}

std::vector<std::string> Scope::names() const {
  std::vector<std::string> all = parent_ != nullptr ? parent_->names() : std::vector<std::string>{};
  for (const auto& [name, definition] : definitions_) {
    if (!definition.hides) all.push_back(name);
  }
  return all;
}

}  // namespace sim::formula
