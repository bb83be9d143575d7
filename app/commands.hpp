#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "regression/suite.hpp"
#include "report/export.hpp"
#include "run/run.hpp"

namespace sim::app {

using Paths = std::vector<std::string>;

ExitStatus run_scenario(const run::Request& request, const run::OutputRequest& output, const std::string& walltime);
ExitStatus test(const regression::SuiteRequest& request, const std::filesystem::path& junit);
ExitStatus diff(const Paths& folders, const run::Comparison& allowed);
ExitStatus info(const std::filesystem::path& folder);
ExitStatus check(run::Request request, const Paths& files);
ExitStatus compile(const run::Request& request, const std::string& architecture,
                   const std::filesystem::path& keep_source);
ExitStatus bench(run::Request request, const Paths& files, int runs, const std::filesystem::path& json);
ExitStatus export_run(const report::ExportRequest& request);
ExitStatus write_report(const std::filesystem::path& folder);
ExitStatus example(const std::string& name);
ExitStatus schema();
ExitStatus devices();
ExitStatus reference();

}  // namespace sim::app
