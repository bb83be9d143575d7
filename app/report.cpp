#include "commands.hpp"
#include "core/files.hpp"
#include "core/log.hpp"
#include "report/page.hpp"

namespace sim::app {

ExitStatus write_report(const std::filesystem::path& folder) {
  const std::filesystem::path page = folder / "report.html";
  replace_file(page, report::make_page(folder));
  log::info("Open " + page.string() + " in a browser");
  return ExitStatus::done;
}

}  // namespace sim::app
