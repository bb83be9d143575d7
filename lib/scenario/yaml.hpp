#pragma once

#include <filesystem>
#include <string>

#include "scenario/node.hpp"

namespace sim::scenario {

constexpr std::size_t largest_file = std::size_t{4} << 20;
constexpr std::size_t most_values = 500'000;
constexpr std::size_t deepest_value = 32;

Node read_yaml(Source source);
Node read_yaml_file(const std::filesystem::path& path);
std::string write_yaml(const Node& node);

}  // namespace sim::scenario
