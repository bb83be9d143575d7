#include "particles/trajectory.hpp"

#include <numeric>

#include "core/version.hpp"

namespace sim::particles {
namespace {

using io::Type;
using namespace trajectory_paths;

template <class T>
void write(io::Hdf5File& file, const std::string& path, const std::vector<T>& values, const io::Shape& shape = {}) {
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
  const auto add_clocks = [&](const std::string& path) {
    for (const char* clock : {"/step", "/time"}) file.add_alias(path + clock, group + "box/edges" + clock);
  };
  for (const Quantity& quantity : quantities) add_clocks(group + quantity.name);
  file.set_attribute(own_group, "types", all.type_names);
  file.set_attribute(own_group, "dimensions", std::int64_t{all.box->dimensions});
  file.set_attribute(own_group, "origin", std::vector(all.box->origin.begin(), all.box->origin.end()));
  for (const int part : term_parts) {
    const Terms& terms = all.terms.at(part);
    if (all.changes.terms.at(part)) add_clocks(members_path(part));
    if (!all.changes.terms.at(part) && terms.total() == 0) continue;
    file.set_attribute(kinds_path(part), "names", terms.kind_names);
  }
}

// Unless there are none, their offsets and connectivity are fixed datasets.
void describe_cells(io::Hdf5File& file, const std::string& name, Int64 cells, int size, std::size_t parts = 1) {
  write(file, "VTKHDF/" + name + "/NumberOfCells", std::vector(parts, cells));
  write(file, "VTKHDF/" + name + "/NumberOfConnectivityIds", std::vector(parts, cells * size));
  if (cells > 0) return;
  write(file, "VTKHDF/" + name + "/Offsets", multiples(parts, 0));
  write(file, "VTKHDF/" + name + "/Connectivity", multiples(0, 0));
}

// A vertex for each particle and a line for each bond, the same in every frame.
void describe_fixed_cells(io::Hdf5File& file, const Configuration& all, std::size_t frames) {
  write(file, "VTKHDF/NumberOfPoints", std::vector<Int64>{all.total()});
  describe_cells(file, "Vertices", all.total(), 1);
  describe_cells(file, "Lines", all.terms[1].total(), 2);
  for (const char* name : {"Polygons", "Strips"}) describe_cells(file, name, 0, 0);
  write(file, "VTKHDF/Steps/PartOffsets", multiples(frames, 0));
  for (const std::string name : {"CellOffsets", "ConnectivityIdOffsets"})
    write(file, "VTKHDF/Steps/" + name, multiples(4 * frames, 0), {frames, 4});
}

// Each frame is a part of its own, which leaves out the padding. One cell holds all its particles.
void describe_changing_cells(io::Hdf5File& file, const io::Shape& widths, std::size_t frames) {
  const auto flatten = [&](const std::string& name, const std::string& path, const io::Shape& row) {
    const io::Series series{path, Type::int64, row};
    file.add_virtual_dataset("VTKHDF/" + name, Type::int64, {frames * series.bytes() / sizeof(Int64)},
                             {{".", path, series.shape(frames), frames}});
  };
  write(file, "VTKHDF/Vertices/NumberOfCells", std::vector<Int64>(frames, 1));
  file.add_alias("VTKHDF/Vertices/NumberOfConnectivityIds", "VTKHDF/NumberOfPoints");
  file.write_counting("VTKHDF/Vertices/Connectivity", widths[pair_part]);
  flatten("Vertices/Offsets", vertex_offsets_path, {2});
  flatten("Lines/Offsets", line_offsets_path, {widths[line_offsets_width]});
  flatten("Lines/Connectivity", bond_rows_path, {widths[1], 2});
  for (const char* name : {"Polygons", "Strips"}) describe_cells(file, name, 0, 0, frames);
  std::vector<Int64> cells;
  std::vector<Int64> ids;
  for (const Int64 frame : multiples(frames, 1)) {
    cells.insert(cells.end(), {frame, frame * static_cast<Int64>(widths[line_offsets_width] - 1), 0, 0});
    ids.insert(ids.end(), {0, frame * static_cast<Int64>(2 * widths[1]), 0, 0});
  }
  write(file, "VTKHDF/Steps/PartOffsets", multiples(frames, 1));
  write(file, "VTKHDF/Steps/CellOffsets", cells, {frames, 4});
  write(file, "VTKHDF/Steps/ConnectivityIdOffsets", ids, {frames, 4});
}

void describe_vtk(io::Hdf5File& file, const Configuration& all, const std::vector<Quantity>& quantities,
                  const io::Shape& widths, std::size_t frames) {
  const std::size_t count = widths[pair_part];
  file.set_attribute("VTKHDF", "Version", std::vector<std::int64_t>{2, 0});
  file.set_attribute("VTKHDF", "Type", "PolyData");
  all.changes.any() ? describe_changing_cells(file, widths, frames) : describe_fixed_cells(file, all, frames);

  const std::string steps = "VTKHDF/Steps/";
  file.set_attribute("VTKHDF/Steps", "NSteps", static_cast<std::int64_t>(frames));
  file.add_alias(steps + "Values", group + "box/edges/time");
  write(file, steps + "NumberOfParts", std::vector<Int64>(frames, 1));
  write(file, steps + "PointOffsets", multiples(frames, static_cast<Int64>(count)));
  if (!all.changes.count()) {
    file.add_alias("VTKHDF/PointData/type", group + "species");
    const std::string offsets = steps + "PointDataOffsets/type";
    all.changes.any() ? write(file, offsets, multiples(frames, 0)) : file.add_alias(offsets, steps + "PartOffsets");
  }
  for (const Quantity& quantity : quantities) {
    io::Shape source{frames, count};
    io::Shape flat{frames * count};
    for (io::Shape* shape : {&source, &flat})
      shape->insert(shape->end(), quantity.components > 1 ? 1 : 0, quantity.components);
    const bool is_points = quantity.name == "position";
    const std::string name = quantity.name == "species" ? "type" : quantity.name;
    file.add_virtual_dataset(is_points ? "VTKHDF/Points" : "VTKHDF/PointData/" + name, quantity.type, flat,
                             {{".", group + quantity.name + "/value", source, frames}});
    if (!is_points) file.add_alias("VTKHDF/Steps/PointDataOffsets/" + name, steps + "PointOffsets");
  }
}

io::Shape widths_for(int particles, const std::array<int, part_count>& terms) {
  io::Shape widths;
  for (const int count : {particles, terms[1], terms[2], terms[3], terms[1] + 1}) widths.push_back(std::max(count, 1));
  return widths;
}

}  // namespace

void plan_trajectory(sets::SnapshotPlan& plan, const World& world, const Configuration& configuration,
                     const std::vector<Quantity>& quantities, const Constants& constants) {
  io::FrameFormat& format =
      plan.format = {.file_name = file_name, .view_name = "particles.vtkhdf", .view_group = "VTKHDF"};
  for (const Quantity& quantity : quantities) {
    format.series.push_back({group + quantity.name + "/value",
                             quantity.type,
                             {static_cast<std::size_t>(configuration.total())},
                             configuration.changes.count() ? pair_part : -1});
    if (quantity.components > 1) format.series.back().row.push_back(quantity.components);
  }
  format.series.push_back({group + "box/edges/value", Type::float64, {3, 3}});
  for (const auto& [series, values] : changing_topology(world, configuration.changes)) {
    plan.copied[format.series.size()] = values;
    plan.terms.emplace_back();
    format.series.push_back(series);
  }
  format.series.push_back({group + "box/edges/time", Type::float64, {}});
  format.series.push_back({group + "box/edges/step", Type::int64, {}});

  const auto describe = [&configuration, quantities](io::Hdf5File& file, std::size_t frames, const io::Shape& widths) {
    describe_h5md(file, configuration, quantities);
    describe_vtk(file, configuration, quantities, widths, frames);
  };
  const auto& terms = configuration.terms;
  format.describe_at_widths = describe;
  add_fixed_datasets(format, configuration, constants);
  format = format.resized(widths_for(configuration.total(), {0, terms[1].total(), terms[2].total(), terms[3].total()}));
  if (!configuration.changes.any()) return;
  plan.widths = [&world] {
    return widths_for(world.state.total, {0, world.terms[1].total(), world.terms[2].total(), world.terms[3].total()});
  };
}

}  // namespace sim::particles
