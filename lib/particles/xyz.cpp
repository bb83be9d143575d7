#include <iterator>
#include <map>
#include <sstream>

#include "core/text.hpp"
#include "particles/files.hpp"
#include "particles/text_file.hpp"

// XYZ, with the box and the further columns of extended XYZ.
namespace sim::particles {
namespace {

// The parts of KEY=VALUE or KEY="VALUE" in a comment line, in lower case.
std::vector<std::string> value_of(const std::string& comment, const std::string& key) {
  const std::size_t found = (" " + comment).find(" " + key + "=");
  if (found == std::string::npos) return {};
  std::string value = comment.substr(found + key.size() + 1);
  value = value.starts_with('"') ? value.substr(1, value.find('"', 1) - 1) : value.substr(0, value.find(' '));
  std::ranges::replace(value, ':', ' ');
  std::istringstream words(value);
  return {std::istream_iterator<std::string>(words), {}};
}

std::optional<scenario::Box> read_box(const TextFile& in, const std::string& comment) {
  const std::vector<std::string> vectors = value_of(comment, "lattice");
  if (vectors.empty()) return std::nullopt;
  const std::vector<std::string> origin = value_of(comment, "origin");
  const std::vector<std::string> periodic = value_of(comment, "pbc");
  scenario::Box box;
  for (std::size_t i = 0; i < 9; ++i) {
    const std::optional<double> value = vectors.size() == 9 ? io::parse_number(vectors[i]) : std::nullopt;
    if (!value || (i % 4 == 0 ? *value <= 0 : *value != 0))
      in.fail("'Lattice' must give a rectangular box, as in Lattice=\"5 0 0 0 5 0 0 0 5\"");
    if (i % 4 != 0) continue;
    box.size.at(i / 4) = *value;
    box.periodic.at(i / 4) = periodic.size() != 3 || periodic[i / 4][0] == 't' || periodic[i / 4] == "1";
    box.origin.at(i / 4) = origin.size() == 3 ? io::parse_number(origin[i / 4]).value_or(0) : 0;
  }
  return box;
}

// Where each quantity starts in a line, and under "" the length of a line.
std::map<std::string, std::size_t> read_columns(const TextFile& in, const std::string& comment) {
  const std::map<std::string, std::string> usual_names{
      {"velo", "vel"},       {"velocities", "vel"},         {"velocity", "vel"}, {"masses", "mass"},
      {"charges", "charge"}, {"initial_charges", "charge"}, {"type", "species"}};
  const std::vector<std::string> parts = value_of(comment, "properties");
  if (parts.empty()) return {{"species", 0}, {"pos", 1}, {"", 4}};
  std::map<std::string, std::size_t> columns;
  for (std::size_t i = 0; i < parts.size(); i += 3) {
    const double width = i + 2 < parts.size() ? io::parse_number(parts[i + 2]).value_or(0) : 0;
    if (width < 1 || width > 1000)
      in.fail("'Properties' must list name:type:count for each column, as in species:S:1:pos:R:3");
    columns.emplace(usual_names.contains(parts[i]) ? usual_names.at(parts[i]) : parts[i], columns[""]);
    columns[""] += static_cast<std::size_t>(width);
  }
  if (!columns.contains("pos")) in.fail("'Properties' has no 'pos'");
  if (columns.contains("momenta") && !columns.contains("mass"))
    in.fail("'Properties' has 'momenta' and no 'masses', so the velocities are not known");
  return columns;
}

std::string line_after(std::string_view text, std::size_t line) {
  for (; line > 0 && text.contains('\n'); --line) text.remove_prefix(text.find('\n') + 1);
  return lower_case(text.substr(0, text.find_first_of("\r\n")));
}

}  // namespace

Configuration read_xyz(const std::filesystem::path& path) {
  TextFile in(path);
  if (!in.next_words() || in.words().size() != 1)
    in.fail("an XYZ file starts with the count of its particles, on a line by itself");
  const int count = in.whole(0, 1, most_particles, "count");
  const std::size_t comment_line = in.line() + 1;
  const std::string comment = line_after(in.text(), in.line());
  in.next_line();
  Configuration file{.box = read_box(in, comment)};
  const std::map<std::string, std::size_t> columns = read_columns(in, comment);
  if (in.line() == comment_line || in.words().empty()) in.next_words();

  const auto point = [&](std::size_t first) {
    return Point{in.number(first), in.number(first + 1), in.number(first + 2)};
  };
  const auto column = [&](const char* name) {
    return columns.contains(name) ? std::optional(columns.at(name)) : std::nullopt;
  };
  const std::size_t width = columns.at("");
  const std::size_t position = columns.at("pos");
  const std::optional<std::size_t> species = column("species");
  const std::optional<std::size_t> velocity = column("vel");
  const std::optional<std::size_t> momentum = column("momenta");
  const std::optional<std::size_t> id = column("id");
  std::vector<double> ids;
  std::array<std::optional<std::size_t>, property_count> properties;
  std::ranges::transform(property_names, properties.begin(), column);
  file.reserve(in.room_for(count_dealt_here(count)));
  for (int done = 0; done < count; ++done, in.next_words()) {
    if (in.words().empty())
      in.fail(fmt::format(
          "the file ends after {} particles, but its first line counts {}. The second line must be a comment.", done,
          count));
    if (in.words().size() != width) {
      in.fail(
          fmt::format("this line has {} columns, and should have {}. Name any further ones in the second line, as in "
                      "Properties=species:S:1:pos:R:3:vel:R:3.",
                      in.words().size(), width));
    }
    const int type = species ? place_of(in.words()[*species], file.type_names) : 0;
    if (file.type_names.size() > most_types) in.fail(fmt::format("there are more than {} types", most_types));
    const int number = id ? in.whole(*id, 0, std::numeric_limits<int>::max(), "id") : done;
    if (!is_dealt_here(number)) continue;
    ids.push_back(number);
    file.hold(type, point(position), -1);
    for (int property = 0; property < property_count; ++property) {
      if (const std::optional<std::size_t> word = properties.at(property))
        file.properties.at(property).push_back(in.number(*word));
    }
    const std::vector<double>& masses = file.properties[mass_property];
    if (!masses.empty() && masses.back() <= 0) in.fail("the mass must be positive");
    if (velocity) file.velocities.back() = point(*velocity);
    for (int axis = 0; axis < 3 && momentum; ++axis)
      file.velocities.back().at(axis) = in.number(*momentum + axis) / masses.back();
  }
  if (!in.words().empty())
    in.fail(fmt::format("there is more after the {} particles that the first line counts. Keep one frame.", count));
  sort_by_id(file, ids);
  if (const auto twice = std::ranges::adjacent_find(ids); twice != ids.end())
    in.fail(fmt::format("two of the particles above have the id {}", *twice));
  file.hand = hand_of(ids, count);
  return file;
}

}  // namespace sim::particles
