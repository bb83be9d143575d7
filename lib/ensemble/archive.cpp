#include "ensemble/archive.hpp"

#include <fmt/core.h>

#include <numeric>

namespace sim::ensemble {

Archive::Archive(const std::filesystem::path& path) : file_(path) {
  for (const char* name : {"position", "velocity", "mass", "radius"}) {
    if (!file_.has(name))
      throw InputError(
          fmt::format("{} has no '{}' to export. Add it to output.save, and run again.", path.string(), name));
  }
  g = file_.numbers("/", "G").at(0);
  body_names = file_.texts("/", "bodies");
  times = file_.read("time");
  ids.resize(file_.shape("mass").at(1));
  std::ranges::iota(ids, 0);
  if (file_.has("id")) ids = file_.read("id");
  if (!file_.has("swarm_attributes")) return;
  const std::vector<double> counts = file_.numbers("/", "swarm_attribute_counts");
  attributes = {static_cast<std::size_t>(counts.at(0)), static_cast<std::size_t>(counts.at(1)),
                file_.read("swarm_attributes")};
}

Archive::Frame::Frame(const Archive& archive, std::size_t number)
    : times_(archive.file_.read_rows("system_time", number, 1)),
      statuses_(archive.file_.read_rows("status", number, 1)),
      masses_(archive.file_.read_rows("mass", number, 1)),
      radii_(archive.file_.read_rows("radius", number, 1)),
      positions_(archive.file_.read_rows("position", number, 1)),
      velocities_(archive.file_.read_rows("velocity", number, 1)) {}

std::vector<Archive::Body> Archive::Frame::bodies(std::size_t system) const {
  const std::size_t count = masses_.size() / times_.size();
  std::vector<Body> all;
  for (std::size_t i = system * count; all.size() < count; ++i) {
    const auto vector = [&](const std::vector<double>& v) { return Vec<double>{v[3 * i], v[3 * i + 1], v[3 * i + 2]}; };
    all.push_back({masses_[i], radii_[i], {vector(positions_), vector(velocities_)}});
  }
  return all;
}

}  // namespace sim::ensemble
