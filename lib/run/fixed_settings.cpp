#include "run/fixed_settings.hpp"

#include "core/text.hpp"
#include "run/mentioned_names.hpp"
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

void flatten(const Node& node, std::string& all) {
  all.append(node.key).append(1, '\0').append(node.text).append(1, '\0');
  for (const Node& child : node.children) flatten(child, all);
  all += '\1';
}

void abridge_list(Node& list) {
  std::string all;
  flatten(list, all);
  const std::set<std::string> names = mentioned_names(list);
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
