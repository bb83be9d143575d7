#include "lattice/archive.hpp"

#include <cmath>

#include "core/text.hpp"
#include "io/csv_writer.hpp"
#include "io/records.hpp"
#include "scenario/box.hpp"

namespace sim::lattice {

Archive::Archive(const std::filesystem::path& path) : file_(path), origin_(file_.numbers("VTKHDF", "Origin")) {
  times = file_.read("VTKHDF/Steps/Values");
  fields = file_.names(point_data);
  spacing = file_.numbers("VTKHDF", "Spacing").at(0);
  const std::vector<double> extent = file_.numbers("VTKHDF", "WholeExtent");
  for (int axis = 0; axis < 3; ++axis) size.at(axis) = static_cast<std::size_t>(extent.at(2 * axis + 1)) + 1;
}

std::size_t Archive::components(const std::string& field) const {
  const io::Shape shape = file_.shape(point_data + field);
  return shape.size() == 5 ? shape[4] : 1;
}

void Archive::select_fields(const std::vector<std::string>& wanted) {
  for (const std::string& field : wanted) {
    if (!std::ranges::contains(fields, field))
      throw InputError(fmt::format("--field {}: the run did not save it. {}", field, suggest(field, fields)));
  }
  if (!wanted.empty()) fields = wanted;
}

bool Archive::has(const std::string& field) const { return file_.has(point_data + field); }

Archive::Slice Archive::find_slice(const std::string& text) const {
  const std::size_t axis = std::string_view("xyz").find(lower_case(text).substr(0, 1));
  const std::optional<double> place = text.find('=') == 1 ? io::parse_number(text.substr(2)) : std::nullopt;
  if (axis > 2 || !place) throw InputError(fmt::format("--slice {}: expected an axis and a place, as in z=0.5", text));
  const auto cells = static_cast<double>(size.at(axis));
  const double start = origin_.at(axis) - spacing / 2;
  const double layer = (*place - start) / spacing;
  if (layer < -1e-9 || layer > cells + 1e-9) {
    throw InputError(
        fmt::format("--slice {}: the box reaches from {:.6g} to {:.6g}", text, start, start + cells * spacing));
  }
  return {static_cast<int>(axis), static_cast<std::size_t>(std::clamp(layer + 1e-9, 0.0, cells - 1))};
}

std::vector<double> Archive::read(const std::string& field, std::size_t frame, Slice slice) const {
  io::Shape extent = file_.shape(point_data + field);
  io::Shape start(extent.size());
  start[0] = frame;
  start.at(3 - slice.axis) = slice.layer;
  extent[0] = extent[3 - slice.axis] = 1;
  std::vector<double> values(extent[1] * extent[2] * extent[3] * components(field));
  file_.read_block(point_data + field, start, extent, io::Type::float64, values.data());
  return values;
}

void Archive::export_csv(const io::Places& frames, std::optional<Slice> only, io::TextSink& sink) const {
  sink.print("time,x,y,z");
  for (const std::string& field : fields) {
    for (const std::string& name : io::component_names(field, components(field))) sink.print(",{}", io::csv_cell(name));
  }
  sink.print("\n");
  for (const std::size_t frame : frames) {
    for (std::size_t layer = 0; layer < (only ? 1 : size[2]); ++layer)
      export_slice(frame, only.value_or(Slice{2, layer}), sink);
  }
}

void Archive::export_slice(std::size_t frame, Slice slice, io::TextSink& sink) const {
  Index extent = size;
  extent.at(slice.axis) = 1;
  const std::size_t count = extent[0] * extent[1] * extent[2];
  std::vector<std::vector<double>> values;
  for (const std::string& field : fields) values.push_back(read(field, frame, slice));
  const std::string time = fmt::to_string(times[frame]);
  std::array<std::vector<std::string>, 3> places;
  for (int axis = 0; axis < 3; ++axis) {
    for (std::size_t i = 0; i < extent.at(axis); ++i)
      places.at(axis).push_back(fmt::format(",{}", centre(axis, axis == slice.axis ? slice.layer : i)));
  }
  sink.print_rows(count, [&](std::string& text, std::size_t i) {
    text.append(time).append(places[0][i % extent[0]]).append(places[1][i / extent[0] % extent[1]]);
    text.append(places[2][i / extent[0] / extent[1]]);
    for (const std::vector<double>& field : values) io::append_numbers(text, ',', io::share_of(field, i, count));
  });
}

}  // namespace sim::lattice
