#pragma once

#include <set>

#include "scenario/node.hpp"

namespace sim::run {

// Adds the words that a formula would read as names.
void gather_names(const std::string& text, std::set<std::string>& names);
// Those in all the values of a tree.
std::set<std::string> mentioned_names(const scenario::Node& tree);

}  // namespace sim::run
