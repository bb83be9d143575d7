#pragma once

#include <string>
#include <vector>

#include "scenario/node.hpp"

namespace sim::scenario {

// The declaration of one scenario key. Validation, defaults and the reference page all come from these.
struct Option {
  enum class Kind {
    formula,
    text,
    file,  // a path, which is absolute by the time that an engine reads it
    flag,
    choice,
    list,      // of children[0]
    section,   // a map with the keys in children
    named,     // a map from names that the user picks to children[0]
    overrides  // a map from dotted paths to values
  };

  std::string name;
  Kind kind = Kind::formula;
  std::string doc;
  Node fallback;
  std::vector<std::string> choices;
  std::vector<Option> children;
  std::string rival;      // a sibling that says the same thing another way
  bool is_fixed = false;  // no stage may set it

  [[nodiscard]] Option defaults_to(const std::string& yaml) &&;
  [[nodiscard]] Option instead_of(std::string sibling) &&;
  [[nodiscard]] Option fixed() &&;

  // The declaration for one key or item of this option, in any letter case; null if there is none.
  [[nodiscard]] const Option* child(std::string_view key) const;
  // As it was declared; empty if there is none.
  [[nodiscard]] std::string fallback_text() const {
    return fallback.position.source ? fallback.position.source->text : "";
  }
  [[nodiscard]] bool holds_others() const { return !children.empty(); }
};

namespace declare {
Option number(std::string name, std::string doc);
Option numbers(std::string name, std::string doc);
Option text(std::string name, std::string doc);
Option file(std::string name, std::string doc);
Option flag(std::string name, std::string doc);
Option choice(std::string name, std::string doc, std::vector<std::string> choices);
Option list(std::string name, std::string doc, Option item);
Option section(std::string name, std::string doc, std::vector<Option> keys);
Option named(std::string name, std::string doc, Option item);
Option overrides(std::string name, std::string doc);
}  // namespace declare

// A Markdown table for each top-level section.
std::string reference_tables(const Option& root);

}  // namespace sim::scenario
