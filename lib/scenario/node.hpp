#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"

namespace sim::scenario {

// A YAML value that knows where it was written. Aliases and merge keys are already expanded.
struct Node {
  enum class Kind { null, scalar, list, map };

  Kind kind = Kind::null;
  Position position;
  std::string key;  // within a map
  Position key_position;
  std::string text;
  std::vector<Node> children;
  bool added = false;  // by --set or by a stage, where nothing was before

  [[nodiscard]] const Node* find(std::string_view name) const {
    const auto found = std::ranges::find(children, name, &Node::key);
    return found == children.end() ? nullptr : &*found;
  }

  // The entry of a map, which is made if it is not there. An override gives the place that asks for it.
  Node& entry(const std::string& name, const std::optional<Position>& added_at = {}) {
    kind = Kind::map;
    if (const auto found = std::ranges::find(children, name, &Node::key); found != children.end()) return *found;
    const Position place = added_at.value_or(position);
    return children.emplace_back(
        Node{.position = place, .key = name, .key_position = place, .added = added_at.has_value()});
  }

  void erase(std::string_view name) {
    std::erase_if(children, [&](const Node& child) { return child.key == name; });
  }
};

}  // namespace sim::scenario
