#pragma once

#include <string>

#include "scenario/option.hpp"

namespace sim::scenario {

// Checks keys, shapes and choices against the declarations, and respells keys and choices as they are declared.
void validate(Node& root, const Option& schema);

// Throws for a key that `section`, at `path`, does not have, saying where it belongs or what was probably meant.
[[noreturn]] void reject_key(const std::string& key, const Position& position, const Option& section,
                             const std::string& path, const Option& schema);

std::string extend_path(const std::string& path, const std::string& key);

}  // namespace sim::scenario
