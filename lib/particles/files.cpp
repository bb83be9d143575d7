#include "particles/files.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "core/huge_pages.hpp"
#include "core/text.hpp"
#include "core/threads.hpp"
#include "io/table_reader.hpp"

namespace sim::particles {
namespace {

template <class T>
void reorder(std::vector<T>& values, const std::vector<int>& order) {
  std::vector<T> sorted;
  reserve_more(sorted, values.size());
  sorted.resize(values.size());
  for_each_in_parallel(std::ssize(values), [&](Int64 i) { sorted[i] = values[order[i]]; });
  values = std::move(sorted);
}

// The rows in the order of their ids. Most files leave no gaps between those, and each id then gives its own place.
std::vector<int> order_of(const std::vector<double>& ids) {
  const double least = std::ranges::min(ids);
  const double step = parallel::size();
  std::vector<int> order(ids.size(), -1);
  for (int row = 0; row < std::ssize(ids); ++row) {
    if (const double place = (ids[row] - least) / step; place < static_cast<double>(ids.size()))
      order[static_cast<std::size_t>(place)] = row;
  }
  if (!std::ranges::contains(order, -1)) return order;
  std::ranges::iota(order, 0);
  sort_in_parallel(order, [&](int row) { return ids[row]; });
  return order;
}

// Rows with the same id come to the same rank, which then finds that out.
bool is_last_row_dealt_here(const io::Table& table) {
  if (!parallel::is_split() || !table.has("id")) return is_dealt_here(static_cast<Int64>(table.rows_in_file()) - 1);
  const double id = table.numbers("id").back();
  if (id < 0 || id > 0x1p53 || id != std::floor(id))
    table.fail(table.rows() - 1, "among several ranks, the id must be a whole number that is not negative");
  return is_dealt_here(static_cast<Int64>(id));
}

Configuration read_csv(const std::filesystem::path& path) {
  const io::Table table(path, {"type"}, is_last_row_dealt_here);
  table.allow_only({"id", "type", "chain", "x", "y", "z", "vx", "vy", "vz", "mass", "radius", "charge"});
  Configuration file;
  file.reserve(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) file.hold(0, {}, -1);
  const auto fill = [&](const std::string& name, int axis, std::vector<Point>& points) {
    const std::vector<double>& values = table.numbers(name);
    for (std::size_t row = 0; row < values.size(); ++row) points[row][axis] = values[row];
  };
  for (int axis = 0; axis < 3; ++axis) {
    const std::string name = scenario::axis_names.at(axis);
    if (axis < 2 || table.has(name)) fill(name, axis, file.positions);
    if (table.has("v" + name)) fill("v" + name, axis, file.velocities);
  }
  if (table.has("type")) {
    file.type_names = table.labels("type").distinct;
    std::ranges::copy(table.labels("type").places, file.types.begin());
    const auto blank = std::ranges::find(file.types, std::ranges::find(file.type_names, "") - file.type_names.begin());
    if (blank != file.types.end()) table.fail(blank - file.types.begin(), "the type is missing");
  }
  for (int property = 0; property < property_count; ++property) {
    if (table.has(property_names.at(property)))
      file.properties.at(property) = table.numbers(property_names.at(property));
  }
  const std::vector<double>& masses = file.properties[mass_property];
  if (const auto light = std::ranges::find_if(masses, [](double mass) { return mass <= 0; }); light != masses.end()) {
    table.fail(light - masses.begin(), "the mass must be positive");
  }
  for (std::size_t row = 0; row < table.rows() && table.has("chain"); ++row) {
    const double chain = table.numbers("chain")[row];
    if (chain != std::round(chain) || std::abs(chain) > most_particles)
      table.fail(row, "the chain must be a whole number, or -1 for none");
    file.chains[row] = static_cast<int>(chain);
  }
  number_chains(file, 0);
  const auto total = static_cast<int>(table.rows_in_file());
  if (!table.has("id")) {
    for (int row = 0; row < total; ++row) file.hand.deal(row, is_dealt_here(row));
    return file;
  }
  const std::vector<double>& ids = table.numbers("id");
  std::vector<double> sorted = ids;
  sort_by_id(file, sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    table.fail(std::ranges::find(std::ranges::find(ids, *twice) + 1, ids.end(), *twice) - ids.begin(),
               fmt::format("the id {} is used twice", *twice));
  }
  file.hand = hand_of(sorted, total);
  return file;
}

}  // namespace

Configuration read_particle_file(const std::filesystem::path& path) {
  if (std::filesystem::is_directory(path)) return read_earlier_run(path);
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".csv" || extension == ".tsv") return read_csv(path);
  return extension == ".xyz" || extension == ".extxyz" ? read_xyz(path) : read_lammps_data(path);
}

void sort_by_id(Configuration& file, std::vector<double>& ids) {
  if (std::ranges::is_sorted(ids)) return;
  const std::vector<int> order = order_of(ids);
  reorder(ids, order);
  reorder(file.types, order);
  reorder(file.positions, order);
  reorder(file.velocities, order);
  reorder(file.chains, order);
  for (std::vector<double>& values : file.properties) reorder(values, order);
}

Hand hand_of(const std::vector<double>& ids, int total) {
  if (!parallel::is_split()) return {};
  const std::vector<Int64> keys(ids.begin(), ids.end());
  return {parallel::places_among(keys, keys), total - static_cast<int>(keys.size())};
}

void number_chains(Configuration& file, int least) {
  const auto distinct = [](std::vector<Int64> numbers) {
    std::ranges::sort(numbers);
    numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
    return numbers;
  };
  std::vector<Int64> named;
  for (const int number : file.chains) {
    if (number >= least && (named.empty() || number != named.back())) named.push_back(number);
  }
  named = distinct(std::move(named));
  // Several ranks may name one chain, and it must count once.
  std::vector<std::vector<Int64>> to_each(parallel::size());
  for (const Int64 number : named) to_each[number % parallel::size()].push_back(number);
  const std::vector<Int64> counted = distinct(joined(parallel::all_to_all(std::move(to_each))));
  const std::vector<Int64> places = parallel::places_among(counted, named);
  for (int& chain : file.chains)
    chain = chain < least ? -1 : static_cast<int>(places[std::ranges::lower_bound(named, chain) - named.begin()]);
  file.chain_count = static_cast<int>(parallel::sum(counted.size()));
}

}  // namespace sim::particles
