#include "particles/export.hpp"

#include <cctype>
#include <map>

#include "io/csv_writer.hpp"

namespace sim::particles {
namespace {

using Columns = std::vector<std::vector<double>>;

// The position first, and then the velocity if it was saved.
std::vector<std::string> exported_quantities(const Archive& archive) {
  std::vector<std::string> names = archive.quantities();
  std::erase(names, "image");
  for (const char* first : {"velocity", "position"}) {
    if (std::erase(names, first) > 0) names.insert(names.begin(), first);
  }
  return names;
}

Columns read_columns(const Archive& archive, std::size_t frame) {
  Columns columns;
  for (const std::string& name : exported_quantities(archive)) columns.push_back(archive.values(name, frame));
  return columns;
}

void append_columns(std::string& text, char separator, const Columns& columns, std::size_t id, std::size_t count) {
  for (const std::vector<double>& values : columns)
    io::append_numbers(text, separator, io::share_of(values, id, count));
}

// For formats in which white space ends a name.
std::string one_word(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return c <= ' ' || c == '"' || c == '#'; }, '_');
  return name;
}

// LAMMPS numbers types from 1. Names that are such numbers already are kept.
std::vector<int> lammps_numbers(const std::vector<std::string>& names) {
  std::vector<int> given;
  std::vector<int> counted;
  for (const std::string& name : names) {
    counted.push_back(static_cast<int>(counted.size()) + 1);
    const bool is_number =
        !name.empty() && name.size() < 6 && name.find_first_not_of("0123456789") == std::string::npos;
    given.push_back(is_number ? std::stoi(name) : 0);
  }
  return std::ranges::is_permutation(given, counted) ? given : counted;
}

void write_masses(const Archive& archive, const Cast& cast, std::size_t frame, io::TextSink& sink) {
  const std::vector<double> masses = archive.values("mass", frame);
  std::vector<std::optional<double>> of_type(archive.type_names.size());
  for (std::size_t id = 0; id < masses.size(); ++id) {
    const int type = cast.types[id];
    if (of_type[type].value_or(masses[id]) != masses[id]) {
      throw InputError(
          fmt::format("LAMMPS data has one mass for each type, but those of '{}' differ. Use --format csv or xyz.",
                      archive.type_names[type]));
    }
    of_type[type] = masses[id];
  }
  sink.print("\nMasses\n\n");
  const std::vector<int> numbers = lammps_numbers(archive.type_names);
  for (std::size_t type = 0; type < numbers.size(); ++type)
    sink.print("{} {} # {}\n", numbers[type], of_type[type].value_or(1), one_word(archive.type_names[type]));
}

void write_atoms(const Archive& archive, const Cast& cast, std::size_t frame, io::TextSink& sink) {
  const std::vector<Point> positions = archive.points("position", frame);
  const std::vector<Point> images = archive.points("image", frame);
  const std::vector<double> charges = archive.values("charge", frame);
  const bool is_charged = std::ranges::any_of(charges, [](double charge) { return charge != 0; });
  const bool is_molecular = std::ranges::any_of(cast.chains, [](int chain) { return chain >= 0; }) ||
                            std::ranges::any_of(cast.terms, &Terms::count);
  sink.print("\nAtoms # {}\n\n",
             is_molecular ? (is_charged ? "full" : "molecular") : (is_charged ? "charge" : "atomic"));
  const std::vector<int> numbers = lammps_numbers(archive.type_names);
  sink.print_rows(positions.size(), [&](std::string& text, std::size_t id) {
    text += std::to_string(id + 1);
    if (is_molecular) text += " " + std::to_string(cast.chains[id] + 1);
    text += " " + std::to_string(numbers[cast.types[id]]);
    if (is_charged) io::append_number(text += ' ', charges[id]);
    io::append_numbers(text, ' ', positions[id]);
    io::append_numbers(text, ' ', images[id]);
  });
  if (!archive.has("velocity")) return;
  sink.print("\nVelocities\n\n");
  const std::vector<Point> velocities = archive.points("velocity", frame);
  sink.print_rows(velocities.size(), [&](std::string& text, std::size_t id) {
    io::append_numbers(text += std::to_string(id + 1), ' ', velocities[id]);
  });
}

void write_terms(const Terms& terms, int part, io::TextSink& sink) {
  const std::string name = part_names.at(part);
  sink.print("\n{:c}{}\n\n", std::toupper(name[0]), name.substr(1));
  const std::vector<int> numbers = lammps_numbers(terms.kind_names);
  sink.print_rows(terms.kinds.size(), [&](std::string& text, std::size_t term) {
    text += fmt::format("{} {}", term + 1, numbers[terms.kinds[term]]);
    for (int place = 0; place <= part; ++place)
      text += " " + std::to_string(terms.members[term * (part + 1) + place] + 1);
  });
}

}  // namespace

void export_csv(const Archive& archive, const io::Places& frames, io::TextSink& sink) {
  const std::map<std::string, std::string> vectors{
      {"position", "x,y,z"}, {"velocity", "vx,vy,vz"}, {"force", "fx,fy,fz"}};
  sink.print("{}id,type,chain", frames.size() > 1 ? "time," : "");
  for (const std::string& name : exported_quantities(archive))
    sink.print(",{}", vectors.contains(name) ? vectors.at(name) : io::csv_cell(name));
  sink.print("\n");
  std::vector<std::string> types;
  std::ranges::transform(archive.type_names, std::back_inserter(types), io::csv_cell);
  for (const std::size_t frame : frames) {
    const Columns columns = read_columns(archive, frame);
    const Cast cast = archive.cast(frame);
    const std::string time = frames.size() > 1 ? fmt::format("{},", archive.times[frame]) : "";
    sink.print_rows(cast.types.size(), [&](std::string& text, std::size_t id) {
      text += fmt::format("{}{},{},{}", time, cast.ids[id], types[cast.types[id]], cast.chains[id]);
      append_columns(text, ',', columns, id, cast.types.size());
    });
  }
}

void export_xyz(const Archive& archive, const io::Places& frames, io::TextSink& sink) {
  const std::map<std::string, std::string> usual{{"position", "pos"}, {"velocity", "velo"}, {"mass", "masses"}};
  std::vector<std::string> types;
  std::ranges::transform(archive.type_names, std::back_inserter(types), one_word);
  for (const std::size_t frame : frames) {
    const Columns columns = read_columns(archive, frame);
    const Cast cast = archive.cast(frame);
    const scenario::Box box = archive.box(frame);
    const std::size_t count = cast.ids.size();
    sink.print("{}\n", count);
    // Extended XYZ has no way to say that a box is flat.
    if (box.dimensions == 3) {
      const auto flag = [&](int axis) { return box.periodic.at(axis) ? 'T' : 'F'; };
      sink.print(R"(Lattice="{}" Origin="{}" pbc="{} {} {}" )", fmt::join(box.size, " 0 0 0 "),
                 fmt::join(box.origin, " "), flag(0), flag(1), flag(2));
    }
    sink.print("Time={} Properties=species:S:1", archive.times[frame]);
    for (std::size_t i = 0; const std::string& name : exported_quantities(archive))
      sink.print(":{}:R:{}", usual.contains(name) ? usual.at(name) : name,
                 columns[i++].size() / std::max<std::size_t>(count, 1));
    sink.print("\n");
    sink.print_rows(count, [&](std::string& text, std::size_t id) {
      append_columns(text += types[cast.types[id]], ' ', columns, id, count);
    });
  }
}

void export_lammps_data(const Archive& archive, const io::Places& frames, io::TextSink& sink) {
  if (frames.size() > 1) throw InputError("LAMMPS data holds one time. Name one with --time, or use --format xyz.");
  const std::size_t frame = frames.front();
  const Cast cast = archive.cast(frame);
  sink.print("From sim, at time {}\n\n{} atoms\n{} atom types\n", archive.times[frame], cast.types.size(),
             archive.type_names.size());
  for (const int part : term_parts) {
    const Terms& terms = cast.terms.at(part);
    const std::string_view name = part_names.at(part);
    if (terms.count() > 0)
      sink.print("{} {}\n{} {} types\n", terms.count(), name, terms.kind_names.size(), name.substr(0, name.size() - 1));
  }
  const scenario::Box box = archive.box(frame);
  for (int axis = 0; axis < box.dimensions; ++axis)
    sink.print("{0} {1} {2}lo {2}hi\n", box.origin.at(axis), box.origin.at(axis) + box.size.at(axis),
               scenario::axis_names.at(axis));
  write_masses(archive, cast, frame, sink);
  write_atoms(archive, cast, frame, sink);
  for (const int part : term_parts) {
    if (cast.terms.at(part).count() > 0) write_terms(cast.terms.at(part), part, sink);
  }
}

}  // namespace sim::particles
