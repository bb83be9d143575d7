#include "scenario/overrides.hpp"

#include <fmt/core.h>

#include <charconv>
#include <sstream>

#include "core/text.hpp"
#include "formula/syntax.hpp"
#include "scenario/validation.hpp"
#include "scenario/yaml.hpp"

namespace sim::scenario {
namespace {

Node& list_item(Node& list, const std::string& key, const std::string& path, const Position& position) {
  std::size_t index = 0;
  const auto [end, failure] = std::from_chars(key.data(), key.data() + key.size(), index);
  if (failure != std::errc{} || end != key.data() + key.size() || index >= list.children.size()) {
    throw InputError(position, fmt::format("'{}' is a list of {} items, numbered from 0, and has no item '{}'", path,
                                           list.children.size(), key));
  }
  return list.children[index];
}

bool is_parameter(const Node& root, const std::string& name) {
  const Node* parameters = root.find("parameters");
  return parameters != nullptr && parameters->find(name) != nullptr;
}

void apply_override(Node& root, const Node& change, const Option& schema) {
  const Position& position = change.key_position;
  Node* node = &root;
  const Option* option = &schema;
  std::string path;
  std::istringstream keys(change.key);
  for (std::string key; std::getline(keys, key, '.');) {
    if (option->kind == Option::Kind::overrides) {
      // Its keys are paths themselves.
      if (std::string rest; std::getline(keys, rest)) key += "." + rest;
      node = &node->entry(key, position);
      break;
    }
    if (!option->holds_others())
      throw InputError(position, fmt::format("'{}' has no parts to set; set it as a whole", path));
    const Option* child = option->child(key);
    if (child == nullptr && is_parameter(root, change.key))
      throw InputError(position, fmt::format("'{0}' is a parameter, so its path is 'parameters.{0}'", key));
    if (child == nullptr) reject_key(key, position, *option, path, schema);
    if (option->kind == Option::Kind::section) key = child->name;
    if (!child->rival.empty()) node->erase(child->rival);
    node = option->kind == Option::Kind::list ? &list_item(*node, key, path, position) : &node->entry(key, position);
    option = child;
    path = extend_path(path, key);
  }
  node->kind = change.kind;
  node->position = change.position;
  node->text = change.text;
  node->children = change.children;
}

// A misspelt `--set parameters.Ree=400` would otherwise change nothing, and say nothing.
void reject_idle_parameters(const Node& root) {
  const Node* parameters = root.find("parameters");
  if (parameters == nullptr) return;
  std::vector<std::string> known;
  for (const Node& parameter : parameters->children) {
    if (!parameter.added) {
      known.push_back(parameter.key);
    } else if (!mentions(root, parameter.key)) {
      throw InputError(parameter.key_position,
                       fmt::format("the scenario has no parameter '{}', and no formula uses one. {}", parameter.key,
                                   suggest(parameter.key, known)));
    }
  }
}

bool same(const Node& a, const Node& b) {
  return a.key == b.key && a.text == b.text && std::ranges::equal(a.children, b.children, same);
}

void find_fixed_changes(const Node& before, const Node& after, const Option& section, const std::string& path,
                        bool is_named, std::vector<std::string>& changed) {
  static const Node absent;
  for (const Option& option : section.children) {
    const Node& old_value = before.find(option.name) != nullptr ? *before.find(option.name) : absent;
    const Node& new_value = after.find(option.name) != nullptr ? *after.find(option.name) : absent;
    const std::string own_path = extend_path(path, option.name);
    // A named entry may be replaced whole, with no need to repeat how it started.
    if (is_named && &new_value == &absent) continue;
    if (option.is_fixed && !same(old_value, new_value)) changed.push_back(own_path);
    if (option.kind == Option::Kind::section)
      find_fixed_changes(old_value, new_value, option, own_path, is_named, changed);
    if (option.kind != Option::Kind::named || option.children.front().kind != Option::Kind::section) continue;
    for (const Node& entry : new_value.children) {
      if (const Node* old_entry = old_value.find(entry.key))
        find_fixed_changes(*old_entry, entry, option.children.front(), extend_path(own_path, entry.key), true, changed);
    }
  }
}

}  // namespace

Node parse_override(const std::string& assignment, const std::string& origin) {
  const std::size_t equals = assignment.find('=');
  if (equals == 0 || equals == std::string::npos) {
    throw InputError(origin + ": expected PATH=VALUE, as in --set parameters.Re=400");
  }
  Node change = read_yaml({origin, assignment.substr(equals + 1), false});
  change.key = assignment.substr(0, equals);
  change.key_position = change.position;
  return change;
}

void apply_overrides(Node& root, const std::vector<Node>& overrides, const Option& schema) {
  for (const Node& change : overrides) {
    apply_override(root, change, schema);
    validate(root, schema);
  }
  reject_idle_parameters(root);
}

bool mentions(const Node& node, const std::string& name) {
  for (std::size_t at = node.text.find(name); at != std::string::npos; at = node.text.find(name, at + 1)) {
    const bool starts_word = at == 0 || !formula::is_name("_" + node.text.substr(at - 1, 1));
    const std::string next = node.text.substr(at + name.size(), 1);
    if (starts_word && (next.empty() || !formula::is_name("_" + next))) return true;
  }
  return std::ranges::any_of(node.children, [&](const Node& child) { return mentions(child, name); });
}

void reject_fixed_changes(const Node& before, const Node& after, const Option& schema, const Position& position) {
  std::vector<std::string> changed;
  find_fixed_changes(before, after, schema, "", false, changed);
  if (!changed.empty())
    throw InputError(position, fmt::format("a stage cannot change '{}': it is fixed for the whole run", changed[0]));
}

}  // namespace sim::scenario
