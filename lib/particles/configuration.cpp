#include "particles/configuration.hpp"

#include <fmt/core.h>

#include <numeric>

#include "core/huge_pages.hpp"
#include "core/text.hpp"

namespace sim::particles {

bool Hand::deal(int number, bool is_held) {
  if (!is_held) ++passed;
  if (is_held && parallel::is_split()) numbers.push_back(number);
  return is_held;
}

int Hand::row_of(Int64 number, int count) const {
  if (passed == 0) return number < count ? static_cast<int>(number) : -1;
  const auto found = std::ranges::lower_bound(numbers, number);
  return found != numbers.end() && *found == number ? static_cast<int>(found - numbers.begin()) : -1;
}

parallel::Share Hand::share(int count) const {
  return passed == 0 ? parallel::Share(count, parallel::Slice{0, count}) : parallel::Share(count + passed, numbers);
}

parallel::Share share_dealt_here(int total) {
  std::vector<Int64> numbers = counting_numbers(count_dealt_here(total));
  for (Int64& number : numbers) number = number * parallel::size() + parallel::rank();
  return {total, numbers};
}

Point Configuration::position_of(int id) const {
  const int row = row_of(id);
  return parallel::concatenate(row < 0 ? std::vector<Point>() : std::vector{positions[row]}).front();
}

bool Configuration::add(int type, const Point& position, int chain) {
  if (!hand.deal(total(), is_dealt_here(total()))) return false;
  hold(type, position, chain);
  return true;
}

void Configuration::hold(int type, const Point& position, int chain) {
  types.push_back(type);
  positions.push_back(position);
  velocities.emplace_back();
  chains.push_back(chain);
}

void Configuration::reserve(std::size_t more) {
  for (std::vector<int>* numbers : {&types, &chains}) reserve_more(*numbers, more);
  for (std::vector<Point>* points : {&positions, &velocities}) reserve_more(*points, more);
}

bool Configuration::add_term(int kind, std::span<const int> ids) {
  Terms& own = terms.at(ids.size() - 1);
  if (!own.hand.deal(own.total(), row_of(ids.front()) >= 0)) return false;
  own.kinds.push_back(kind);
  own.members.append_range(ids);
  return true;
}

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
  std::ranges::iota(numbers, first);
  return numbers;
}

}  // namespace sim::particles
