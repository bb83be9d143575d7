#include "particles/configuration.hpp"

#include <fmt/core.h>

#include <numeric>

#include "core/text.hpp"

namespace sim::particles {

int place_of(std::string_view name, std::vector<std::string>& names) {
  const auto place = std::ranges::find(names, name) - names.begin();
  if (place == std::ssize(names)) names.emplace_back(name);
  return static_cast<int>(place);
}

int find_named(const scenario::Setting& name, const std::vector<std::string>& names, std::string_view what) {
  const auto found = std::ranges::find(names, name.text());
  if (found == names.end())
    name.fail(fmt::format("names no {}: '{}'. {}", what, name.text(), suggest(name.text(), names)));
  return static_cast<int>(found - names.begin());
}

std::vector<bool> read_types(const scenario::Setting& list, const std::vector<std::string>& type_names) {
  std::vector<bool> named(type_names.size(), !list.is_given());
  for (const scenario::Setting& name : list.items()) named[find_named(name, type_names, "type")] = true;
  return named;
}

double count_of(const std::vector<bool>& types, const Census& census) {
  return std::inner_product(census.begin(), census.end(), types.begin(), 0.0);
}

std::vector<Int64> counting_numbers(Int64 count, Int64 first) {
  std::vector<Int64> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

void reject_keys(const scenario::Setting& section, const std::vector<std::string>& keys, const std::string& why) {
  for (const std::string& key : keys) {
    if (section[key].is_given()) section[key].fail(why + "; remove it");
  }
}

}  // namespace sim::particles
