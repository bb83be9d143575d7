#include "particles/trajectory.hpp"

#include <numeric>

#include "core/version.hpp"
#include "particles/trajectory_paths.hpp"

namespace sim::particles {
namespace {

using io::Type;
using namespace trajectory_paths;

template <class T>
void write(io::Hdf5File& file, const std::string& path, const std::vector<T>& values, io::Shape shape = {}) {
  const Type type = std::is_same_v<T, double> ? Type::float64 : sizeof(T) == 4 ? Type::int32 : Type::int64;
  file.write_dataset(path, type, shape.empty() ? io::Shape{values.size()} : shape, std::as_bytes(std::span(values)));
}

std::vector<Int64> multiples(std::size_t count, Int64 step) {
  std::vector<Int64> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = static_cast<Int64>(i) * step;
  return values;
}

void describe_h5md(io::Hdf5File& file, const Configuration& all, const std::vector<Quantity>& quantities) {
  file.set_attribute("h5md", "version", std::vector<std::int64_t>{1, 1});
  file.set_attribute("h5md/author", "name", "unknown");
  file.set_attribute("h5md/creator", "name", "sim");
  file.set_attribute("h5md/creator", "version", std::string(version()));
  std::vector<std::string> boundary;
  for (const bool is_periodic : all.box->periodic) boundary.emplace_back(is_periodic ? "periodic" : "none");
  file.set_attribute(group + "box", "dimension", std::int64_t{3});
  file.set_attribute(group + "box", "boundary", boundary);
  for (const Quantity& quantity : quantities) {
    for (const char* clock : {"/step", "/time"})
      file.add_alias(group + quantity.name + clock, group + "box/edges" + clock);
  }
  write(file, group + "species", all.types);
  if (all.chain_count > 0) write(file, own_group + "/chain", all.chains);
  file.set_attribute(own_group, "types", all.type_names);
  file.set_attribute(own_group, "dimensions", std::int64_t{all.box->dimensions});
  file.set_attribute(own_group, "origin", std::vector(all.box->origin.begin(), all.box->origin.end()));
  for (const int part : term_parts) {
    const Terms& terms = all.terms.at(part);
    if (terms.count() == 0) continue;
    write(file, members_path(part), terms.members, {terms.kinds.size(), static_cast<std::size_t>(part + 1)});
    write(file, kinds_path(part), terms.kinds);
    file.set_attribute(kinds_path(part), "names", terms.kind_names);
  }
}

// PolyData: a vertex for each particle and a line for each bond, the same in every frame.
void describe_vtk(io::Hdf5File& file, const Configuration& all, const std::vector<Quantity>& quantities,
                  std::size_t frames) {
  const auto count = static_cast<std::size_t>(all.count());
  const Terms& bonds = all.terms[1];
  file.set_attribute("VTKHDF", "Version", std::vector<std::int64_t>{2, 0});
  file.set_attribute("VTKHDF", "Type", "PolyData");
  write(file, "VTKHDF/NumberOfPoints", std::vector<Int64>{all.count()});
  const auto add_cells = [&](const std::string& name, int cells, int size) {
    write(file, "VTKHDF/" + name + "/NumberOfCells", std::vector<Int64>{cells});
    write(file, "VTKHDF/" + name + "/NumberOfConnectivityIds", std::vector{Int64{cells} * size});
    write(file, "VTKHDF/" + name + "/Offsets", multiples(cells + 1, size));
    write(file, "VTKHDF/" + name + "/Connectivity",
          size == 2 ? std::vector<Int64>(bonds.members.begin(), bonds.members.end()) : multiples(cells, 1));
  };
  add_cells("Vertices", all.count(), 1);
  add_cells("Lines", bonds.count(), 2);
  add_cells("Polygons", 0, 0);
  add_cells("Strips", 0, 0);

  const std::string steps = "VTKHDF/Steps/";
  file.set_attribute("VTKHDF/Steps", "NSteps", static_cast<std::int64_t>(frames));
  file.add_alias(steps + "Values", group + "box/edges/time");
  write(file, steps + "PartOffsets", multiples(frames, 0));
  write(file, steps + "NumberOfParts", std::vector<Int64>(frames, 1));
  write(file, steps + "PointOffsets", multiples(frames, all.count()));
  for (const char* name : {"CellOffsets", "ConnectivityIdOffsets"})
    write(file, steps + name, multiples(4 * frames, 0), {frames, 4});
  file.add_alias("VTKHDF/PointData/type", group + "species");
  file.add_alias(steps + "PointDataOffsets/type", steps + "PartOffsets");
  for (const Quantity& quantity : quantities) {
    io::Shape source{frames, count};
    io::Shape flat{frames * count};
    for (io::Shape* shape : {&source, &flat})
      shape->insert(shape->end(), quantity.components > 1 ? 1 : 0, quantity.components);
    const bool is_points = quantity.name == "position";
    file.add_virtual_dataset(is_points ? "VTKHDF/Points" : "VTKHDF/PointData/" + quantity.name, quantity.type, flat,
                             {{".", group + quantity.name + "/value", source, frames}});
    if (!is_points) file.add_alias(steps + "PointDataOffsets/" + quantity.name, steps + "PointOffsets");
  }
}

}  // namespace

io::FrameFormat trajectory_format(const Configuration& configuration, const std::vector<Quantity>& quantities,
                                  const std::map<std::string, std::function<double(int id)>>& constants) {
  io::FrameFormat format{.file_name = file_name, .view_name = "particles.vtkhdf", .view_group = "VTKHDF"};
  for (const Quantity& quantity : quantities) {
    format.series.push_back({group + quantity.name + "/value", quantity.type, {configuration.types.size()}});
    if (quantity.components > 1) format.series.back().row.push_back(quantity.components);
  }
  format.series.push_back({group + "box/edges/value", Type::float64, {3, 3}});
  format.series.push_back({group + "box/edges/time", Type::float64, {}});
  format.series.push_back({group + "box/edges/step", Type::int64, {}});
  format.describe = [&configuration, quantities, constants](io::Hdf5File& file, std::size_t frames) {
    describe_h5md(file, configuration, quantities);
    describe_vtk(file, configuration, quantities, frames);
    for (const auto& [name, value_of] : constants) {
      std::vector<double> values(configuration.types.size());
      for (int id = 0; id < configuration.count(); ++id) values[id] = value_of(id);
      write(file, group + name, values);
    }
  };
  return format;
}

}  // namespace sim::particles
