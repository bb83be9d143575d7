#include <fmt/core.h>

#include "commands.hpp"
#include "core/files.hpp"
#include "core/log.hpp"
#include "run/benchmark.hpp"
#include "run/progress.hpp"

namespace sim::app {

ExitStatus bench(run::Request request, const Paths& files, int runs, const std::filesystem::path& json) {
  for (const std::string& file : files) {
    std::error_code absent;
    if (std::filesystem::equivalent(file, json, absent))
      throw InputError(fmt::format("--json would overwrite the scenario {}", file));
  }
  std::vector<run::Benchmark> benchmarks;
  for (const std::string& file : files) {
    request.config = file;
    const run::Benchmark& result = benchmarks.emplace_back(run::benchmark(request, runs));
    const auto [slowest, fastest] = std::ranges::minmax(result.rates);
    log::info(fmt::format("{}: {} on {} (median of {}, spread {:.1f}%)", file,
                          run::format_rate(result.median(), *result.engine), result.device, runs,
                          100 * (fastest - slowest) / result.median()));
  }
  if (!json.empty() && parallel::is_root()) replace_file(json, run::to_json(benchmarks));
  return ExitStatus::done;
}

}  // namespace sim::app
