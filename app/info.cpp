#include "commands.hpp"
#include "core/log.hpp"
#include "run/inventory.hpp"

namespace sim::app {

ExitStatus info(const std::filesystem::path& folder) {
  log::info(run::describe_run(folder));
  return ExitStatus::done;
}

}  // namespace sim::app
