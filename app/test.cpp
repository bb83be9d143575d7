#include <fmt/core.h>

#include "commands.hpp"
#include "core/files.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "regression/junit.hpp"

namespace sim::app {

ExitStatus test(const regression::SuiteRequest& request, const std::filesystem::path& junit) {
  using regression::Case;
  std::vector<Case> cases = regression::find_cases(request);
  std::size_t width = 0;
  for (const Case& one : cases) {
    width = std::max(width, one.name.size());
    if (std::error_code absent; std::filesystem::equivalent(one.scenario, junit, absent))
      throw InputError(fmt::format("--junit would overwrite the scenario {}", one.scenario.string()));
  }
  if (junit.has_parent_path()) std::filesystem::create_directories(junit.parent_path());

  regression::run_cases(request, cases, [&](const Case& one) {
    const char* verdict = one.status == ExitStatus::done           ? "pass"
                          : one.status == ExitStatus::check_failed ? "FAIL"
                                                                   : "ERROR";
    log::info(
        fmt::format("{:<5}  {:<{}}  {:>8}  {}", verdict, one.name, width, format_duration(one.seconds), one.summary));
  });
  for (const Case& one : cases) {
    if (one.status == ExitStatus::done) continue;
    log::error(fmt::format("{} did not pass:\n{}", one.scenario.string(),
                           one.log.contains(one.summary) ? one.log : one.log + one.summary));
  }
  if (!junit.empty()) replace_file(junit, regression::junit_xml(cases));
  log::info(fmt::format("{} of {} passed. The output is in {}",
                        std::ranges::count(cases, ExitStatus::done, &Case::status), cases.size(),
                        request.output.string()));
  if (std::ranges::contains(cases, ExitStatus::check_failed, &Case::status)) return ExitStatus::check_failed;
  return std::ranges::max_element(cases, {}, &Case::status)->status;
}

}  // namespace sim::app
