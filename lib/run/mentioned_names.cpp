#include "run/mentioned_names.hpp"

#include "formula/parser.hpp"

namespace sim::run {
namespace {

void gather_within(const scenario::Node& node, std::set<std::string>& names) {
  gather_names(node.text, names);
  for (const scenario::Node& child : node.children) gather_within(child, names);
}

}  // namespace

void gather_names(const std::string& text, std::set<std::string>& names) {
  for (auto end = text.begin(); end != text.end();) {
    const auto start = std::find_if(end, text.end(), formula::parsing::continues_name);
    end = std::find_if_not(start, text.end(), formula::parsing::continues_name);
    if (start != end && formula::parsing::starts_name(*start)) names.emplace(start, end);
  }
}

std::set<std::string> mentioned_names(const scenario::Node& tree) {
  std::set<std::string> names;
  gather_within(tree, names);
  return names;
}

}  // namespace sim::run
