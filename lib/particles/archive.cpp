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
  width_ = in_.shape(group + "position/value").at(1);
  require(width_ > 0);
}

std::size_t Archive::count(std::size_t frame) const {
  if (!has("id")) return width_;
  const std::vector<double> ids = in_.read_rows(group + "id/value", frame, 1);
  return std::ranges::find(ids, -1) - ids.begin();
}

Cast Archive::cast(std::size_t frame) const {
  Cast cast{counting_numbers(static_cast<Int64>(count(frame))),
            indices(values("species", frame), 0, type_names.size())};
  if (has("id")) std::ranges::copy(values("id", frame), cast.ids.begin());
  const std::string chain_path = own_group + "/chain";
  cast.chains = has("chain")          ? indices(values("chain", frame), -1, width_)
                : in_.has(chain_path) ? indices(in_.read(chain_path), -1, width_)
                                      : std::vector(cast.ids.size(), -1);
  require(cast.types.size() == cast.ids.size() && cast.chains.size() == cast.ids.size());
  for (const int part : term_parts) {
    if (in_.has(members_path(part))) cast.terms.at(part) = terms(part, frame, cast.ids);
  }
  return cast;
}

Terms Archive::terms(int part, std::size_t frame, const std::vector<Int64>& ids) const {
  const bool changes = in_.shape(kinds_path(part)).size() > 1;
  const auto read = [&](const std::string& path) {
    std::vector<double> all = changes ? in_.read_rows(path, frame, 1) : in_.read(path);
    if (changes) all.erase(std::ranges::find(all, -1), all.end());
    return all;
  };
  Terms own{in_.texts(kinds_path(part), "names")};
  own.kinds = indices(read(kinds_path(part)), 0, own.kind_names.size());
  for (const double id : read(members_path(part) + (changes ? "/value" : ""))) {
    const auto found = std::ranges::lower_bound(ids, id, {}, [](Int64 known) { return static_cast<double>(known); });
    require(found != ids.end() && static_cast<double>(*found) == id);
    own.members.push_back(static_cast<int>(found - ids.begin()));
  }
  require(own.members.size() == own.kinds.size() * (part + 1));
  return own;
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
  std::erase_if(names, [](const std::string& name) {
    return name == "box" || name == "species" || name == "id" || name == "chain";
  });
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
  require(all.size() == width_ || all.size() == 3 * width_);
  all.resize(all.size() / width_ * count(frame));
  return all;
}

std::vector<Point> Archive::points(const std::string& quantity, std::size_t frame) const {
  const std::vector<double> flat = values(quantity, frame);
  std::vector<Point> all(count(frame));
  require(flat.size() == 3 * all.size());
  for (std::size_t i = 0; i < flat.size(); ++i) all[i / 3][i % 3] = flat[i];
  return all;
}

std::vector<int> Archive::indices(const std::vector<double>& values, int least, std::size_t limit) const {
  require(
      std::ranges::all_of(values, [&](double value) { return value >= least && value < static_cast<double>(limit); }));
  return {values.begin(), values.end()};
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
  const Cast cast = archive.cast(last);
  if (cast.ids.empty()) throw InputError(fmt::format("the run in {} ended with no particles", folder.string()));
  Configuration file{.box = archive.box(last),
                     .type_names = archive.type_names,
                     .types = cast.types,
                     .positions = archive.points("position", last),
                     .velocities = archive.points("velocity", last),
                     .chains = cast.chains,
                     .terms = cast.terms};
  const std::vector<Point> images = archive.points("image", last);
  for (int id = 0; id < file.count(); ++id) {
    for (int axis = 0; axis < 3; ++axis) file.positions[id].at(axis) += images[id].at(axis) * file.box->size.at(axis);
  }
  number_chains(file, 0);
  for (int property = 0; property < property_count; ++property)
    file.properties.at(property) = archive.values(property_names.at(property), last);
  for (const std::string& name : archive.quantities()) {
    if (std::ranges::count(property_names, name) > 0) continue;
    if (std::vector<double> values = archive.values(name, last); values.size() == cast.ids.size())
      file.amounts[name] = std::move(values);
  }
  return file;
}

}  // namespace sim::particles
