#include <fmt/core.h>

#include "commands.hpp"
#include "core/log.hpp"
#include "run/job.hpp"
#include "run/sweep_summary.hpp"

namespace sim::app {

ExitStatus check(run::Request request, const Paths& files) {
  ExitStatus status = ExitStatus::done;
  for (const std::string& file : files) {
    try {
      request.config = file;
      const run::ScenarioFile source(file, request.sets);
      if (source.members() > 0) log::info(fmt::format("{} is a sweep of {} members", file, source.members()));
      std::unique_ptr<Device> device;
      for (const std::optional<std::size_t> member : source.select(request.member)) {
        run::Scenario scenario(request, source.tree(member));
        if (!device) device = open_device_or_cpu(scenario.device_request());
        const run::Job job(scenario, *device, device->target(), false);
        const std::string name =
            member ? fmt::format("Member {} ({})", *member, run::describe_member(source, *member)) : file;
        log::info(name + " is valid\n" + run::format_facts(job.facts()));
      }
    } catch (const InputError& failure) {
      log::error(failure.what());
      status = failure.status();
    }
  }
  return status;
}

}  // namespace sim::app
