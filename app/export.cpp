#include "commands.hpp"

namespace sim::app {

ExitStatus export_run(const report::ExportRequest& request) {
  report::write_export(request);
  return ExitStatus::done;
}

}  // namespace sim::app
