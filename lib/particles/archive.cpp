#include "particles/archive.hpp"

#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "particles/files.hpp"
#include "particles/trajectory_paths.hpp"

namespace sim::particles {

using namespace trajectory_paths;

Archive::Archive(const std::filesystem::path& path) : path_(path), in_(path) {
  dimensions = in_.numbers(own_group, "dimensions").at(0) == 2 ? 2 : 3;
  times = in_.read(group + "box/edges/time");
  type_names = in_.texts(own_group, "types");
  types = indices(group + "species", 0, type_names.size());
  const std::string chain_path = own_group + "/chain";
  chains = in_.has(chain_path) ? indices(chain_path, -1, types.size()) : std::vector(types.size(), -1);
  require(!types.empty() && chains.size() == types.size());
  for (const int part : term_parts) {
    if (!in_.has(members_path(part))) continue;
    Terms& own = terms.at(part);
    own.kind_names = in_.texts(kinds_path(part), "names");
    own.kinds = indices(kinds_path(part), 0, own.kind_names.size());
    own.members = indices(members_path(part), 0, types.size());
    require(own.members.size() == own.kinds.size() * (part + 1));
  }
}

scenario::Box Archive::box(std::size_t frame) const {
  scenario::Box found{.dimensions = dimensions};
  for (int axis = 0; axis < dimensions; ++axis) {
    found.size.at(axis) = in_.read_rows(group + "box/edges/value", frame, 1).at(4 * axis);
    found.origin.at(axis) = in_.numbers(own_group, "origin").at(axis);
    found.periodic.at(axis) = in_.texts(group + "box", "boundary").at(axis) == "periodic";
  }
  return found;
}

std::vector<std::string> Archive::quantities() const {
  std::vector<std::string> names = in_.names(group);
  std::erase_if(names, [](const std::string& name) { return name == "box" || name == "species"; });
  return names;
}

bool Archive::has(const std::string& quantity) const { return in_.has(group + quantity); }

std::vector<double> Archive::values(const std::string& quantity, std::size_t frame) const {
  if (!has(quantity)) {
    throw InputError(
        fmt::format("{} holds no {}; add it to that run's output.save, or leave that out", path_.string(), quantity));
  }
  const std::string series = group + quantity + "/value";
  std::vector<double> all = in_.has(series) ? in_.read_rows(series, frame, 1) : in_.read(group + quantity);
  require(all.size() == types.size() || all.size() == 3 * types.size());
  return all;
}

std::vector<Point> Archive::points(const std::string& quantity, std::size_t frame) const {
  const std::vector<double> flat = values(quantity, frame);
  require(flat.size() == 3 * types.size());
  std::vector<Point> all(types.size());
  for (std::size_t i = 0; i < flat.size(); ++i) all[i / 3][i % 3] = flat[i];
  return all;
}

std::vector<int> Archive::indices(const std::string& path, int least, std::size_t limit) const {
  const std::vector<double> all = in_.read(path);
  require(std::ranges::all_of(all, [&](double value) { return value >= least && value < static_cast<double>(limit); }));
  return {all.begin(), all.end()};
}

void Archive::require(bool holds) const {
  if (!holds) throw InputError(path_.string() + " has been changed since sim wrote it, and does not add up");
}

Configuration read_earlier_run(const std::filesystem::path& folder) {
  const auto record = nlohmann::json::parse(read_file(folder / "run.json").value_or(""), nullptr, false);
  if (!record.is_object() || !record.contains("status") || record["status"] != "done" ||
      !std::filesystem::exists(folder / file_name)) {
    throw InputError(fmt::format("{} is not the folder of a finished run with {} in it", folder.string(), file_name));
  }
  const Archive archive(folder / file_name);
  const std::size_t last = archive.times.size() - 1;
  Configuration file{.box = archive.box(last),
                     .type_names = archive.type_names,
                     .types = archive.types,
                     .positions = archive.points("position", last),
                     .velocities = archive.points("velocity", last),
                     .chains = archive.chains,
                     .terms = archive.terms};
  const std::vector<Point> images = archive.points("image", last);
  for (int id = 0; id < file.count(); ++id) {
    for (int axis = 0; axis < 3; ++axis) file.positions[id].at(axis) += images[id].at(axis) * file.box->size.at(axis);
  }
  number_chains(file, 0);
  for (int property = 0; property < property_count; ++property)
    file.properties.at(property) = archive.values(property_names.at(property), last);
  return file;
}

}  // namespace sim::particles
