#include "regression/diff.hpp"

#include <fmt/core.h>

#include "commands.hpp"
#include "core/log.hpp"

namespace sim::app {

ExitStatus diff(const Paths& folders, const run::Comparison& allowed) {
  if (!(allowed.tolerance >= 0 && allowed.absolute >= 0))
    throw InputError("--tolerance and --absolute must be numbers that are not negative");
  const regression::Diff found = regression::compare_runs(folders.at(0), folders.at(1), allowed);
  if (found.differences.empty()) {
    log::info(
        found.largest_tolerated == 0
            ? fmt::format("Identical: {} datasets and columns", found.compared)
            : fmt::format("Within the tolerance: {} datasets and columns, off by up to {:.3g} of the largest value",
                          found.compared, found.largest_tolerated));
    return ExitStatus::done;
  }
  for (const regression::Difference& difference : found.differences) log::info(difference.description);
  log::error("the runs differ. The worst is " + found.differences.front().description);
  return ExitStatus::check_failed;
}

}  // namespace sim::app
