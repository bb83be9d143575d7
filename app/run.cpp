#include <fmt/core.h>

#include "commands.hpp"
#include "core/process.hpp"
#include "run/sweep.hpp"

namespace sim::app {
namespace {

// Each task would do the whole job, in the same folder.
void refuse_several_tasks() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const std::string tasks = environment_variable(name);
    if (tasks.empty() || tasks == "1") continue;
    throw InputError(fmt::format(
        "{} is {}, but sim cannot split a job among tasks. Start one task, or give each a --member of a sweep.", name,
        tasks));
  }
}

}  // namespace

ExitStatus run_scenario(const run::Request& request, const run::OutputRequest& output, const std::string& walltime) {
  if (!request.member) refuse_several_tasks();
  run::exit_on_signals();
  run::Runner runner(walltime);
  const run::ScenarioFile file(request.config, request.sets);
  if (file.members() > 0) return run::run_sweep(runner, file, request, output);
  return runner.run(request, file.tree(request.member), output);
}

}  // namespace sim::app
