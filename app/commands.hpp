#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ensemble/export.hpp"
#include "run/scenario.hpp"

namespace sim::app {

using Paths = std::vector<std::string>;

struct ExportRequest {
  std::filesystem::path folder;
  std::filesystem::path file;  // empty for standard output
  ensemble::Selection ensemble;
};

ExitStatus check(run::Request request, const Paths& files);
ExitStatus compile(const run::Request& request, const std::string& architecture,
                   const std::filesystem::path& keep_source);
ExitStatus bench(run::Request request, const Paths& files, int runs, const std::filesystem::path& json);
ExitStatus export_run(const ExportRequest& request);
ExitStatus devices();
ExitStatus reference();

}  // namespace sim::app
