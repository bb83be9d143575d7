#include <fcntl.h>
#include <fmt/core.h>

#include <cstdio>

#include "commands.hpp"
#include "core/files.hpp"
#include "core/text.hpp"

namespace sim::app {
namespace {

namespace fs = std::filesystem;
using Sink = std::function<void(std::string_view)>;

// An engine that can export, known by the file that it leaves.
struct Exporter {
  const char* file_name;
  void (*write)(const fs::path& file, const ExportRequest& request, const Sink& sink);
};

const Exporter exporters[] = {
    {"ensemble.h5", [](const fs::path& file, const ExportRequest& request,
                       const Sink& sink) { ensemble::export_snapshots(file, request.ensemble, sink); }},
};

const Exporter& exporter_for(const fs::path& folder) {
  if (!fs::exists(folder / "run.json")) throw InputError(folder.string() + " is not the output folder of a run");
  std::vector<std::string> names;
  for (const Exporter& exporter : exporters) {
    if (fs::exists(folder / exporter.file_name)) return exporter;
    names.emplace_back(exporter.file_name);
  }
  throw InputError(fmt::format("{} holds nothing to export. That takes {}, which a run with snapshots writes.",
                               folder.string(), join(names, " or ")));
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw_system_error("cannot write to standard output");
}

}  // namespace

ExitStatus export_run(const ExportRequest& request) {
  const Exporter& exporter = exporter_for(request.folder);
  const fs::path source = request.folder / exporter.file_name;
  if (request.file.empty()) {
    exporter.write(source, request, print);
    return ExitStatus::done;
  }
  if (fs::exists(request.file)) throw InputError(request.file.string() + " exists. Remove it, or name another file.");
  File file(request.file, O_WRONLY | O_CREAT | O_EXCL);
  try {
    exporter.write(source, request, [&](std::string_view text) { file.append(text); });
    file.sync();
  } catch (...) {
    fs::remove(request.file);
    throw;
  }
  return ExitStatus::done;
}

}  // namespace sim::app
