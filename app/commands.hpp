#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "run/scenario.hpp"

namespace sim::app {

using Paths = std::vector<std::string>;

ExitStatus check(run::Request request, const Paths& files);
ExitStatus compile(const run::Request& request, const std::string& architecture,
                   const std::filesystem::path& keep_source);
ExitStatus bench(run::Request request, const Paths& files, int runs, const std::filesystem::path& json);
ExitStatus devices();
ExitStatus reference();

}  // namespace sim::app
