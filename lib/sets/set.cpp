#include "sets/set.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"

namespace sim::sets {

const Set& find_set(const std::vector<Set>& sets, std::string_view name, const Position& position) {
  std::vector<std::string> names;
  if (std::ranges::count(sets, name, &Set::name) > 1) {
    throw InputError(position, fmt::format("'{}' could mean two sets here. Rename one that you defined.", name));
  }
  for (const Set& set : sets) {
    if (set.name == name) return set;
    names.push_back(set.name);
  }
  throw InputError(position, fmt::format("unknown set '{}'. {}", name, suggest(name, names)));
}

}  // namespace sim::sets
