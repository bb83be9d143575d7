#include "commands.hpp"
#include "core/log.hpp"
#include "run/job.hpp"

namespace sim::app {

ExitStatus check(run::Request request, const Paths& files) {
  ExitStatus status = ExitStatus::done;
  for (const std::string& file : files) {
    try {
      request.config = file;
      run::Scenario scenario(request);
      const std::unique_ptr<Device> device = open_device_or_cpu(scenario.device_request());
      const run::Job job(scenario, *device, device->target(), false);
      log::info(file + " is valid\n" + run::format_facts(job.facts()));
    } catch (const InputError& failure) {
      log::error(failure.what());
      status = failure.status();
    }
  }
  return status;
}

}  // namespace sim::app
