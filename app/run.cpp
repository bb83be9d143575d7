#include "commands.hpp"
#include "run/ranks.hpp"
#include "run/sweep.hpp"

namespace sim::app {

ExitStatus run_scenario(const run::Request& request, const run::OutputRequest& output, const std::string& walltime) {
  run::exit_on_signals();
  const auto work = [&] {
    run::Runner runner{run::Deadline(walltime)};
    const run::ScenarioFile file(request.config, request.sets);
    if (file.members() > 0) return run::run_sweep(runner, file, request, output);
    return runner.run(request, file.tree(request.member), output);
  };
  // Tasks that name their members each work alone.
  return request.member ? work() : run::on_all_ranks(work);
}

}  // namespace sim::app
