#include "report/export.hpp"

#include <fcntl.h>

#include <map>

#include "core/files.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "io/bundle.hpp"
#include "lattice/archive.hpp"
#include "objects/export.hpp"
#include "particles/export.hpp"
#include "run/inventory.hpp"
#include "scenario/yaml.hpp"

namespace sim::report {
namespace {

namespace fs = std::filesystem;

std::string format_for(const fs::path& output) {
  const std::map<std::string, std::string> by_extension{
      {"", "csv"},         {".csv", "csv"},    {".txt", "csv"}, {".dat", "csv"},   {".xyz", "xyz"}, {".extxyz", "xyz"},
      {".data", "lammps"}, {".lmp", "lammps"}, {".h5", "hdf5"}, {".hdf5", "hdf5"}, {".png", "png"}};
  const auto found = by_extension.find(lower_case(output.extension().string()));
  return found == by_extension.end() ? "" : found->second;
}

// A stream counts as the lattice's own snapshots do.
std::string engine_of(const fs::path& file) { return file.extension() == ".vtkhdf" ? "lattice" : file.stem().string(); }

std::vector<fs::path> own_files(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const std::string& name : run::data_files(folder)) {
    if (!run::is_view(folder / name)) files.push_back(folder / name);
  }
  return files;
}

fs::path find_source(const ExportRequest& request) {
  const std::multimap<std::string, std::string> engines{
      {"csv", "lattice"},   {"csv", "particles"}, {"csv", "ensemble"},     {"csv", "objects"},   {"png", "lattice"},
      {"png", "particles"}, {"xyz", "particles"}, {"lammps", "particles"}, {"swarm", "ensemble"}};
  std::vector<std::string> suited;
  for (const auto& [format, engine] : engines) {
    if (format == request.format) suited.push_back(engine);
  }
  std::vector<fs::path> files = own_files(request.folder);
  std::erase_if(files, [&](const fs::path& file) {
    return run::is_table(file) || !std::ranges::contains(suited, engine_of(file));
  });
  if (files.empty()) {
    throw InputError(fmt::format("{} holds nothing to export as {}. That takes a run with snapshots of {}.",
                                 request.folder.string(), request.format, join(suited, " or ")));
  }
  std::ranges::stable_partition(
      files, [](const fs::path& file) { return file.stem() == engine_of(file) && file.stem() != "objects"; });
  std::vector<std::string> names;
  for (const fs::path& file : files) {
    if (request.from.empty() || file.stem() == request.from || file.filename() == request.from) return file;
    names.push_back(file.stem());
  }
  throw InputError(
      fmt::format("--from {}: there is no such file to export. {}", request.from, suggest(request.from, names)));
}

void refuse_foreign_flags(const ExportRequest& request, const std::string& engine) {
  const ensemble::Selection& systems = request.ensemble;
  if (engine != "ensemble" &&
      (!systems.systems.empty() || !systems.bodies.empty() || systems.elements || !systems.frame.empty()))
    throw InputError("--system, --body, --elements and --frame are for an ensemble, as csv or swarm");
  if (engine != "lattice" && (!request.lattice.fields.empty() || !request.lattice.slice.empty()))
    throw InputError("--field and --slice are for a lattice, as csv or png");
  if (engine.empty() && !(request.time.empty() && request.from.empty()))
    throw InputError("--time and --from do not go with hdf5, which takes the whole run");
}

// Nothing is overwritten, and nothing is left half written.
void create(const fs::path& path, const std::function<void()>& write) {
  if (fs::exists(fs::symlink_status(path)))
    throw InputError(path.string() + " exists. Remove it, or name another with --output.");
  try {
    write();
  } catch (...) {
    fs::remove(path);
    throw;
  }
}

void write_text(const fs::path& source, const ExportRequest& request,
                const std::function<void(std::string_view)>& write) {
  io::TextSink sink(write);
  const std::string time = request.time.empty() ? "last" : request.time;
  const std::string engine = engine_of(source);
  if (engine == "ensemble") {
    ensemble::export_snapshots(source, request.format == "swarm", time, request.ensemble, sink);
  } else if (engine == "objects") {
    objects::export_csv(source, time, sink);
  } else if (engine == "particles") {
    const particles::Archive archive(source);
    (request.format == "csv"   ? particles::export_csv
     : request.format == "xyz" ? particles::export_xyz
                               : particles::export_lammps_data)(archive, io::select_frames(archive.times, time), sink);
  } else {
    lattice::Archive archive(source);
    archive.select_fields(request.lattice.fields);
    const std::string& slice = request.lattice.slice;
    archive.export_csv(io::select_frames(archive.times, time),
                       slice.empty() ? std::nullopt : std::optional(archive.find_slice(slice)), sink);
  }
  sink.flush();
}

void write_pictures(const fs::path& source, const ExportRequest& request) {
  const bool is_one_file = format_for(request.output) == "png";
  std::vector<Film> films =
      engine_of(source) == "particles"
          ? std::vector{particle_film(source)}
          : lattice_films(source, scenario::read_yaml_file(request.folder / "scenario.yaml"), request.lattice);
  const io::Places frames = io::select_frames(films.at(0).times, !request.time.empty() ? request.time
                                                                 : is_one_file         ? "last"
                                                                                       : "all");
  if (is_one_file && (frames.size() > 1 || request.lattice.fields.size() > 1))
    throw InputError("a .png file holds one field at one time. For more, name a folder with --output.");
  if (is_one_file) films.resize(1);
  const fs::path place = request.output.empty() ? request.folder / "frames" : request.output;
  if (!is_one_file) fs::create_directories(place);
  for (const Film& film : films) {
    for (const std::size_t frame : frames) {
      const fs::path file = is_one_file ? place : place / fmt::format("{}_{:05}.png", film.name, frame);
      create(file, [&] { File(file, O_WRONLY | O_CREAT | O_EXCL).append(film.draw(frame).png()); });
    }
    const std::string colours =
        film.scale ? fmt::format("; colours from {:.4g} to {:.4g}", film.scale->low, film.scale->high) : "";
    log::info(fmt::format("{}, in {}: {}{}", film.name, place.string(), film.caption, colours));
  }
}

void write_whole_run(const ExportRequest& request) {
  refuse_foreign_flags(request, "");
  std::vector<fs::path> files = own_files(request.folder);
  for (const char* name : {"run.json", "scenario.yaml"}) {
    if (fs::exists(request.folder / name)) files.push_back(request.folder / name);
  }
  // Beside the folder, since inside it would count as one of the run's own files.
  const fs::path file = request.output.empty() ? fs::canonical(request.folder) += ".h5" : request.output;
  create(file, [&] { io::write_bundle(files, file); });
  log::info(fmt::format("Wrote {}, of {}", file.string(), format_bytes(static_cast<double>(fs::file_size(file)))));
}

}  // namespace

void write_export(ExportRequest request) {
  run::require_run(request.folder);
  if (request.format.empty()) request.format = format_for(request.output);
  if (request.format.empty())
    throw InputError(fmt::format("no format goes by the extension of {}; give --format", request.output.string()));
  if (request.format == "hdf5") return write_whole_run(request);
  const fs::path source = find_source(request);
  refuse_foreign_flags(request, engine_of(source));
  if (request.format == "png") return write_pictures(source, request);
  if (request.output.empty()) return write_text(source, request, write_standard_output);
  create(request.output, [&] {
    File file(request.output, O_WRONLY | O_CREAT | O_EXCL);
    write_text(source, request, [&](std::string_view text) { file.append(text); });
    file.sync();
  });
}

}  // namespace sim::report
