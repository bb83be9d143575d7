#include "scenario/option.hpp"

#include <fmt/core.h>

#include "core/text.hpp"
#include "scenario/yaml.hpp"

namespace sim::scenario {

Option Option::defaults_to(const std::string& yaml) && {
  fallback = read_yaml({"the default of " + name, yaml, false});
  return std::move(*this);
}

Option Option::instead_of(std::string sibling) && {
  rival = std::move(sibling);
  return std::move(*this);
}

Option Option::fixed() && {
  is_fixed = true;
  return std::move(*this);
}

const Option* Option::child(std::string_view key) const {
  if (kind == Kind::list || kind == Kind::named) return children.data();
  const auto found =
      std::ranges::find_if(children, [&](const Option& known) { return equal_ignoring_case(known.name, key); });
  return found == children.end() ? nullptr : &*found;
}

namespace {

Option make(std::string name, Option::Kind kind, std::string doc, std::vector<Option> children = {}) {
  return {.name = std::move(name), .kind = kind, .doc = std::move(doc), .children = std::move(children)};
}

void add_rows(const Option& option, const std::string& path, std::string& table) {
  if (!option.doc.empty()) {
    const std::vector<std::string>& choices =
        option.kind == Option::Kind::list ? option.children[0].choices : option.choices;
    const std::string fallback = option.fallback_text();
    table += fmt::format("| `{}` | {} | {}{}{} |\n", path, fallback.empty() ? "" : "`" + fallback + "`", option.doc,
                         choices.empty() ? "" : " Choices: `" + join(choices, "`, `") + "`.",
                         option.is_fixed ? " Fixed." : "");
  }
  for (const Option& child : option.children) {
    const bool is_section = option.kind == Option::Kind::section;
    add_rows(child, path + "." + (is_section ? child.name : option.kind == Option::Kind::list ? "N" : "NAME"), table);
  }
}

}  // namespace

std::string reference_tables(const Option& root) {
  const std::string header = "| Key | Default | Meaning |\n|---|---|---|\n";
  std::string plain_keys = "## Top level\n\n" + header;
  std::string sections;
  for (const Option& option : root.children) {
    if (option.holds_others()) sections += fmt::format("\n## `{}`\n\n{}", option.name, header);
    add_rows(option, option.name, option.holds_others() ? sections : plain_keys);
  }
  return plain_keys + sections;
}

namespace declare {

Option number(std::string name, std::string doc) {
  return make(std::move(name), Option::Kind::formula, std::move(doc));
}

Option numbers(std::string name, std::string doc) { return list(std::move(name), std::move(doc), number("", "")); }

Option text(std::string name, std::string doc) { return make(std::move(name), Option::Kind::text, std::move(doc)); }

Option file(std::string name, std::string doc) { return make(std::move(name), Option::Kind::file, std::move(doc)); }
Option flag(std::string name, std::string doc) { return make(std::move(name), Option::Kind::flag, std::move(doc)); }

Option choice(std::string name, std::string doc, std::vector<std::string> choices) {
  Option option = make(std::move(name), Option::Kind::choice, std::move(doc));
  option.choices = std::move(choices);
  return option;
}

Option list(std::string name, std::string doc, Option item) {
  return make(std::move(name), Option::Kind::list, std::move(doc), {std::move(item)});
}

Option section(std::string name, std::string doc, std::vector<Option> keys) {
  return make(std::move(name), Option::Kind::section, std::move(doc), std::move(keys));
}

Option named(std::string name, std::string doc, Option item) {
  return make(std::move(name), Option::Kind::named, std::move(doc), {std::move(item)});
}

Option overrides(std::string name, std::string doc) {
  return make(std::move(name), Option::Kind::overrides, std::move(doc));
}

}  // namespace declare
}  // namespace sim::scenario
