#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formula/binder.hpp"
#include "scenario/option.hpp"

namespace sim::scenario {

// One place in a validated scenario, with its declaration. A key that was left out reads as its default, and
// reading one that has no default is an error that asks for it. The tree must outlive the setting.
class Setting {
 public:
  Setting(const Node& root, const Option& schema) : Setting(&root, &schema, "", root.position) {}

  Setting operator[](std::string_view key) const;
  // The items of a list, or the entries of a map in the order written.
  [[nodiscard]] std::vector<Setting> items() const;

  [[nodiscard]] bool is_given() const { return node_ != nullptr; }
  [[nodiscard]] const Node& node() const;
  [[nodiscard]] const std::string& name() const { return node().key; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const Position& position() const { return position_; }

  [[nodiscard]] const std::string& text() const { return node().text; }
  [[nodiscard]] bool is(std::string_view word) const;
  [[nodiscard]] bool flag() const { return is("true"); }

  [[nodiscard]] formula::Expression expression(const formula::Scope& scope,
                                               formula::Binder::Extension extension = {}) const;
  [[nodiscard]] formula::Expression condition(const formula::Scope& scope,
                                              formula::Binder::Extension extension = {}) const;
  [[nodiscard]] double number(const formula::Scope& scope) const;
  [[nodiscard]] double positive(const formula::Scope& scope) const;
  [[nodiscard]] std::int64_t integer(const formula::Scope& scope, std::int64_t least, std::int64_t most) const;

  // Throws an InputError at this place. The message continues a sentence that starts with the path.
  [[noreturn]] void fail(const std::string& message) const;
  // Fails at the first of these keys that is given, and asks for its removal.
  void reject(const std::vector<std::string>& keys, const std::string& why) const;

 private:
  Setting(const Node* node, const Option* option, std::string path, Position position)
      : node_(node), option_(option), path_(std::move(path)), position_(std::move(position)) {}

  const Node* node_;
  const Option* option_;
  std::string path_;
  Position position_;
};

}  // namespace sim::scenario
