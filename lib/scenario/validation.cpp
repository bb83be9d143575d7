#include "scenario/validation.hpp"

#include <fmt/core.h>

#include <set>
#include <utility>

#include "core/text.hpp"

namespace sim::scenario {
namespace {

std::string describe_place(const std::string& path) {
  return path.empty() ? "at the top level" : "under '" + path + "'";
}

std::vector<std::string> keys_of(const Option& section) {
  std::vector<std::string> keys;
  for (const Option& known : section.children) keys.push_back(known.name);
  return keys;
}

// In any letter case; null if there is none.
const std::string* find_choice(const Option& option, const std::string& text) {
  const auto found = std::ranges::find_if(option.choices,
                                          [&](const std::string& choice) { return equal_ignoring_case(choice, text); });
  return found == option.choices.end() ? nullptr : &*found;
}

std::string list_choices(const Option& option) { return fmt::format("Choose from: {}.", join(option.choices)); }

void find_homes(const std::string& key, const Option& option, const std::string& path,
                std::vector<std::string>& homes) {
  const bool is_section = option.kind == Option::Kind::section;
  if (is_section && option.child(key) != nullptr) homes.push_back(describe_place(path));
  for (const Option& child : option.children) {
    const std::string step = is_section ? child.name : option.kind == Option::Kind::list ? "N" : "NAME";
    find_homes(key, child, extend_path(path, step), homes);
  }
}

class Validator {
 public:
  explicit Validator(const Option& schema) : schema_(schema) {}

  void check(Node& node, const Option& option, const std::string& path) const {
    switch (option.kind) {
      case Option::Kind::section:
      case Option::Kind::named:
      case Option::Kind::overrides:
        return check_map(node, option, path);
      case Option::Kind::list:
        return check_list(node, option, path);
      default:
        return check_scalar(node, option, path);
    }
  }

 private:
  void check_map(Node& node, const Option& option, const std::string& path) const {
    if (node.kind == Node::Kind::null) node.kind = Node::Kind::map;
    if (node.kind != Node::Kind::map) {
      throw InputError(
          node.position,
          fmt::format("{} must be a map of 'key: value' entries, with a space after each colon{}",
                      path.empty() ? "a scenario" : "'" + path + "'",
                      option.kind == Option::Kind::section ? ". Its keys are: " + join(keys_of(option)) + "." : ""));
    }
    if (option.kind == Option::Kind::overrides) return;
    std::set<std::string> seen;
    for (Node& entry : node.children) {
      const Option* declared = option.child(entry.key);
      if (declared == nullptr) reject_key(entry.key, entry.key_position, option, path, schema_);
      if (option.kind == Option::Kind::section) entry.key = declared->name;
      if (!seen.insert(entry.key).second)
        throw InputError(entry.key_position, fmt::format("the key '{}' is repeated. Keep one.", entry.key));
      if (!declared->rival.empty() && seen.contains(declared->rival)) {
        throw InputError(entry.key_position,
                         fmt::format("give either '{}' or '{}', not both", declared->rival, entry.key));
      }
      check(entry, *declared, extend_path(path, entry.key));
    }
  }

  void check_list(Node& node, const Option& option, const std::string& path) const {
    const Option& item = option.children[0];
    const bool is_lone_name =
        node.kind == Node::Kind::scalar && (item.kind == Option::Kind::text || find_choice(item, node.text) != nullptr);
    if (is_lone_name)
      node.children = {{.kind = node.kind, .position = node.position, .text = std::exchange(node.text, {})}};
    if (is_lone_name || (node.kind == Node::Kind::null && item.holds_others())) node.kind = Node::Kind::list;
    if (node.kind != Node::Kind::list) {
      throw InputError(node.position,
                       fmt::format("'{}' must be a list: [a, b], or a line starting with '- ' for each item. {}{}",
                                   path, option.doc, item.choices.empty() ? "" : " " + list_choices(item)));
    }
    for (std::size_t i = 0; i < node.children.size(); ++i)
      check(node.children[i], item, extend_path(path, std::to_string(i)));
  }

  static void check_scalar(Node& node, const Option& option, const std::string& path) {
    if (node.kind == Node::Kind::null)
      throw InputError(node.position, fmt::format("'{}' has no value; give one, or remove the key", path));
    if (node.kind != Node::Kind::scalar)
      throw InputError(node.position, fmt::format("'{}' takes a single value, not a list or a map", path));
    if (option.kind == Option::Kind::flag) node.text = read_flag(node, path);
    if (option.kind == Option::Kind::choice) node.text = read_choice(node, option, path);
  }

  static std::string read_flag(const Node& node, const std::string& path) {
    const std::string word = lower_case(node.text);
    if (word == "true" || word == "yes" || word == "on") return "true";
    if (word == "false" || word == "no" || word == "off") return "false";
    throw InputError(node.position, fmt::format("'{}' must be true or false, not '{}'", path, node.text));
  }

  static std::string read_choice(const Node& node, const Option& option, const std::string& path) {
    if (const std::string* found = find_choice(option, node.text)) return *found;
    // A guess among so few would mislead: 'gpu' is nearest to 'cpu'.
    const std::string advice = option.choices.size() <= 3 ? list_choices(option) : suggest(node.text, option.choices);
    throw InputError(node.position, fmt::format("'{}' cannot be '{}'. {}", path, node.text, advice));
  }

  const Option& schema_;
};

}  // namespace

void validate(Node& root, const Option& schema) { Validator(schema).check(root, schema, ""); }

void reject_key(const std::string& key, const Position& position, const Option& section, const std::string& path,
                const Option& schema) {
  std::vector<std::string> homes;
  find_homes(key, schema, "", homes);
  std::string advice = suggest(key, keys_of(section));
  constexpr std::size_t most_homes = 3;
  if (!homes.empty() && homes.size() <= most_homes)
    advice = fmt::format("It belongs {}. {}", join(homes, " or "), advice);
  if (key.contains(':')) advice = "Put a space after the colon.";
  if (key.contains("\u00A0")) advice = "It holds a no-break space; type a plain one in its place.";
  if (!key.empty() && key.find_first_not_of("0123456789") == std::string::npos)
    advice = "Write decimals with a point, not a comma.";
  throw InputError(position, fmt::format("unknown key '{}' {}. {}", key, describe_place(path), advice));
}

std::string extend_path(const std::string& path, const std::string& key) {
  return path.empty() ? key : path + "." + key;
}

}  // namespace sim::scenario
