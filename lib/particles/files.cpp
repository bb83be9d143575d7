#include "particles/files.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "core/text.hpp"
#include "io/table_reader.hpp"

namespace sim::particles {
namespace {

template <class T>
void reorder(std::vector<T>& values, const std::vector<int>& order) {
  std::vector<T> sorted(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) sorted[i] = values[order[i]];
  values = std::move(sorted);
}

Configuration read_csv(const std::filesystem::path& path) {
  const io::Table table(path, {"type"});
  table.allow_only({"id", "type", "chain", "x", "y", "z", "vx", "vy", "vz", "mass", "radius", "charge"});
  Configuration file{.types = std::vector<int>(table.rows()),
                     .positions = std::vector<Point>(table.rows()),
                     .velocities = std::vector<Point>(table.rows()),
                     .chains = std::vector<int>(table.rows(), -1)};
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
    if (const auto blank = std::ranges::find(file.type_names, ""); blank != file.type_names.end()) {
      table.fail(std::ranges::find(file.types, blank - file.type_names.begin()) - file.types.begin(),
                 "the type is missing");
    }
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
  if (!table.has("id")) return file;
  const std::vector<double>& ids = table.numbers("id");
  const std::vector<double> sorted = sort_by_id(file, ids);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    table.fail(std::ranges::find(std::ranges::find(ids, *twice) + 1, ids.end(), *twice) - ids.begin(),
               fmt::format("the id {} is used twice", *twice));
  }
  return file;
}

}  // namespace

Configuration read_particle_file(const std::filesystem::path& path) {
  if (std::filesystem::is_directory(path)) return read_earlier_run(path);
  const std::string extension = lower_case(path.extension().string());
  if (extension == ".csv" || extension == ".tsv") return read_csv(path);
  return extension == ".xyz" || extension == ".extxyz" ? read_xyz(path) : read_lammps_data(path);
}

std::vector<double> sort_by_id(Configuration& file, const std::vector<double>& ids) {
  std::vector<double> sorted = ids;
  if (std::ranges::is_sorted(ids)) return sorted;
  std::vector<int> order(ids.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int row) { return ids[row]; });
  reorder(sorted, order);
  reorder(file.types, order);
  reorder(file.positions, order);
  reorder(file.velocities, order);
  reorder(file.chains, order);
  for (std::vector<double>& values : file.properties) reorder(values, order);
  return sorted;
}

void number_chains(Configuration& file, int least) {
  std::vector<int> numbers = file.chains;
  std::erase_if(numbers, [&](int number) { return number < least; });
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
  for (int& chain : file.chains)
    chain = chain < least ? -1 : static_cast<int>(std::ranges::lower_bound(numbers, chain) - numbers.begin());
  file.chain_count = static_cast<int>(numbers.size());
}

}  // namespace sim::particles
