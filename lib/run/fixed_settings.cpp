#include "run/fixed_settings.hpp"

#include <cctype>

#include "core/text.hpp"
#include "run/schema.hpp"
#include "scenario/setting.hpp"

namespace sim::run {
namespace {

using scenario::Node;
using scenario::Option;

bool is_map(const Option& option) { return option.kind == Option::Kind::section || option.kind == Option::Kind::named; }

void carry_over(const Node& before, Node& after, const Option& option) {
  for (const Node& old : before.children) {
    const Option& declared = *option.child(old.key);
    if (after.find(old.key) == nullptr) {
      if (declared.is_fixed) after.children.push_back(old);
    } else if (is_map(declared)) {
      carry_over(old, after.entry(old.key), declared);
    }
  }
}

void gather_names(const std::string& text, std::set<std::string>& names) {
  const auto is_in_word = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter > 127;
  };
  for (auto end = text.begin(); end != text.end();) {
    const auto start = std::find_if(end, text.end(), is_in_word);
    end = std::find_if_not(start, text.end(), is_in_word);
    if (start != end && (*start < '0' || *start > '9')) names.emplace(start, end);
  }
}

void flatten(const Node& node, std::string& all, std::set<std::string>& names) {
  gather_names(node.text, names);
  all.append(node.key).append(1, '\0').append(node.text).append(1, '\0');
  for (const Node& child : node.children) flatten(child, all, names);
  all += '\1';
}

void abridge_list(Node& list) {
  std::string all;
  std::set<std::string> names;
  flatten(list, all, names);
  list.text = "0" + hash_text(all);  // which is then no name
  for (const std::string& name : names) list.text += " " + name;
  list.children = std::vector<Node>();
}

void abridge_within(Node& map, const Option& option, const std::set<std::string>& entered) {
  for (Node& child : map.children) {
    const Option& declared = *option.child(child.key);
    if (is_map(declared)) abridge_within(child, declared, entered);
    const bool is_long = declared.name == "stages" || declared.name == "create" || declared.name == "members";
    if (is_long && !child.children.empty() && !entered.contains(declared.name)) abridge_list(child);
  }
}

}  // namespace

void carry_over_fixed(const Node& before, Node& after) { carry_over(before, after, schema()); }

Abridger::Abridger(const Node& scenario) {
  for (const scenario::Setting& stage : scenario::Setting(scenario, schema())["stages"].items()) {
    if (!stage["set"].is_given()) continue;
    for (const Node& change : stage["set"].node().children) gather_names(lower_case(change.key), entered_);
  }
}

void Abridger::abridge(Node& tree) const { abridge_within(tree, schema(), entered_); }

}  // namespace sim::run
