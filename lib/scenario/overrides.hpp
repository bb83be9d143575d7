#pragma once

#include <string>
#include <vector>

#include "scenario/option.hpp"

namespace sim::scenario {

// An override is a node whose key is a dotted path.

// From PATH=VALUE. `origin` is the command-line text that error messages name.
Node parse_override(const std::string& assignment, const std::string& origin);

// Each value replaces what is at its path, and removes that key's rival. `root` is valid before and after.
void apply_overrides(Node& root, const std::vector<Node>& overrides, const Option& schema);

// Whether any value in the tree holds this name as a whole word.
bool mentions(const Node& node, const std::string& name);

// Throws, at `position`, if the two differ in an option that is fixed for the whole run.
void reject_fixed_changes(const Node& before, const Node& after, const Option& schema, const Position& position);

}  // namespace sim::scenario
