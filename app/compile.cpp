#include <fmt/core.h>

#include "commands.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "run/job.hpp"

namespace sim::app {

ExitStatus compile(const run::Request& request, const std::string& architecture,
                   const std::filesystem::path& keep_source) {
  const run::ScenarioFile file(request.config, request.sets);
  const std::vector<std::optional<std::size_t>> members = file.select(request.member);
  const DeviceRequest wanted = run::Scenario(request, file.tree(members.front())).device_request();
  const bool is_for_here = architecture.empty();
  const std::unique_ptr<Device> device = is_for_here ? open_device(wanted) : open_device_or_cpu(wanted);
  const std::unique_ptr<Compiler> compiler = make_compiler(is_for_here ? device->target().architecture : architecture);
  for (const std::optional<std::size_t> member : members) {
    run::Scenario scenario(request, file.tree(member));
    const std::vector<Program> programs = run::Job(scenario, *device, compiler->target(), false).programs();
    if (!keep_source.empty()) compiler->keep_sources(programs, keep_source);
    compiler->prepare(programs);
  }
  const std::string cache = KernelCache::default_folder();
  if (!compiler->cache_is_writable())
    throw RunError(fmt::format("cannot write the kernel cache at {}. Name another in SIM_CACHE_DIR.", cache));
  log::info(fmt::format("The kernels for {} are in {} ({})", compiler->target().architecture, cache,
                        format_duration(compiler->seconds())));
  return ExitStatus::done;
}

}  // namespace sim::app
