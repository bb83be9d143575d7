#include <fmt/core.h>
#include <sys/prctl.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "commands.hpp"
#include "core/log.hpp"
#include "core/version.hpp"
#include "run/ranks.hpp"

namespace sim::app {
namespace {

void add_override_flags(CLI::App& command, run::Request& request) {
  command.add_option("--set", request.sets, "Replace the value at a dotted path")
      ->type_name("PATH=VALUE")
      ->allow_extra_args(false);
  command.add_option("--backend", request.backend, "Where to run")->type_name("auto|cuda|cpu");
  command.add_option("--device", request.device, "Which GPU, as 'sim devices' numbers them")
      ->check(CLI::Range(0, 1023));
  command.add_option("--blocks", request.blocks, "Blocks in each launch that steps")->type_name("N");
  command.add_option("--threads", request.threads, "Threads in each of those blocks")->type_name("N");
  command.add_option("--cpu-threads", request.cpu_threads, "Cores to use on the CPU")->check(CLI::Range(1, 4096));
  command.add_flag_callback("--quiet", [] { log::set_quiet(true); }, "Print only warnings and errors");
}

void add_scenario_flags(CLI::App& command, run::Request& request) {
  command.add_option("--member", request.member, "One member of a sweep, counted from 0")
      ->type_name("K")
      ->check(CLI::Range(0, std::numeric_limits<int>::max()).description(""));
  add_override_flags(command, request);
}

CLI::App& add_test_command(CLI::App& app, regression::SuiteRequest& suite, std::filesystem::path& junit) {
  CLI::App& command = *app.add_subcommand("test", "Run scenarios afresh, and judge each");
  command.add_option("PATH", suite.paths, "Scenarios, and folders of them")->required();
  command.add_option("--output", suite.output, "Where each gets its folder; out/test if left out")->type_name("DIR");
  command.add_option("--jobs", suite.jobs, "How many to run at once")->check(CLI::Range(1, 4096));
  command.add_option("--junit", junit, "Write the verdicts here, as JUnit XML")->type_name("FILE");
  command.add_option("--baseline", suite.baseline, "The output of an earlier test, to compare with")
      ->type_name("DIR")
      ->check([](const std::string& folder) { return folder.empty() ? "needs a folder" : ""; });
  command.add_flag("--strict", suite.is_strict, "Also fail a scenario that warns, or that checks nothing");
  return command;
}

CLI::App& add_diff_command(CLI::App& app, Paths& folders, run::Comparison& allowed) {
  CLI::App& command = *app.add_subcommand("diff", "Compare two output folders, timings aside");
  command.add_option("DIR", folders, "The two folders")->required()->expected(2);
  command.add_option("--tolerance", allowed.tolerance, "As a share of each dataset's largest magnitude");
  command.add_option("--absolute", allowed.absolute, "Allowed on top of that");
  command.add_option("--only", allowed.only, "Files, datasets or columns to compare")
      ->type_name("NAME,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  return command;
}

CLI::App& add_export_command(CLI::App& app, report::ExportRequest& request) {
  CLI::App& command = *app.add_subcommand("export", "Write what a run holds in another format");
  command.add_option("DIR", request.folder, "The run's output folder")->required();
  command.add_option("--output", request.output, "A new file, or a folder for PNG frames")->type_name("PATH");
  command.add_option("--format", request.format, "If left out, by the output's extension, or csv if it has none")
      ->transform(CLI::IsMember({"csv", "png", "xyz", "lammps", "swarm", "hdf5"}, CLI::ignore_case));
  command.add_option("--time", request.time, "Which snapshots")->type_name("last|all|T|FROM..TO");
  command.add_option("--from", request.from, "Which file of the run, such as a stream")->type_name("NAME");
  command.add_option("--field", request.lattice.fields, "Which fields of a lattice")
      ->type_name("NAME,...")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--slice", request.lattice.slice, "One layer of a lattice")->type_name("z=0.5");
  ensemble::Selection& selection = request.ensemble;
  command.add_option("--system", selection.systems, "Which systems, by id")
      ->type_name("0,4..9")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--body", selection.bodies, "Which bodies, by name or number")
      ->type_name("b,2..3")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_flag("--elements", selection.elements, "Orbital elements, in place of positions and velocities");
  command.add_option("--frame", selection.frame, "If left out, inertial; but star for elements")
      ->transform(CLI::IsMember({"inertial", "star", "barycentre", "jacobi"}, CLI::ignore_case));
  return command;
}

ExitStatus dispatch(int argc, char** argv) {
  CLI::App app("Runs the simulation that a YAML scenario describes.", "sim");
  app.set_version_flag("--version", fmt::format("sim {} ({})", version(), build_id()));
  app.require_subcommand(0, 1);
  app.failure_message([&app](const CLI::App* /*failed*/, const CLI::Error& failure) {
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    return fmt::format("error: {}\n{}\n", failure.what(),
                       chosen.empty() ? "A scenario runs as 'sim --config run.yaml'. See 'sim --help'."
                                      : fmt::format("See 'sim {} --help'.", chosen[0]->get_name()));
  });

  run::Request request;
  run::OutputRequest output;
  app.add_option("--config", request.config, "The scenario to run")->type_name("FILE");
  app.add_option("--output", output.folder, "The output folder")->type_name("DIR");
  app.add_flag("--fresh", output.fresh, "Start from the beginning, whatever the folder holds");
  // For sim test, so that ending it leaves no run behind.
  app.add_flag_callback("--end-with-parent", [] { ::prctl(PR_SET_PDEATHSIG, SIGTERM); })->group("");
  std::string walltime;
  app.add_option("--walltime", walltime, "Stop with a checkpoint within this time")->type_name("1h30m");
  add_scenario_flags(app, request);

  Paths files;
  CLI::App& check_command = *app.add_subcommand("check", "Validate scenarios and print what was derived");
  check_command.add_option("FILE", files)->required();
  add_scenario_flags(check_command, request);

  std::string architecture;
  std::filesystem::path keep_source;
  CLI::App& compile_command = *app.add_subcommand("compile", "Fill the kernel cache for a scenario");
  compile_command.add_option("FILE", request.config)->required();
  compile_command.add_option("--arch", architecture, "For another machine, as in sm_90 or x86-64-v3");
  compile_command.add_option("--keep-source", keep_source, "Write the generated C++ here")->type_name("DIR");
  add_scenario_flags(compile_command, request);

  int runs = 3;
  std::filesystem::path json;
  CLI::App& bench_command = *app.add_subcommand("bench", "Measure the stepping rate of scenarios");
  bench_command.add_option("FILE", files)->required();
  bench_command.add_option("--runs", runs, "How many runs the median is taken over")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  bench_command.add_option("--json", json, "Write the rates here")->type_name("FILE");
  add_scenario_flags(bench_command, request);

  regression::SuiteRequest suite;
  std::filesystem::path junit;
  CLI::App& test_command = add_test_command(app, suite, junit);
  add_override_flags(test_command, request);

  run::Comparison allowed;
  const CLI::App& diff_command = add_diff_command(app, files, allowed);

  CLI::App& info_command = *app.add_subcommand("info", "Say what an output folder holds");
  info_command.add_option("DIR", output.folder)->required();

  report::ExportRequest exported;
  const CLI::App& export_command = add_export_command(app, exported);

  CLI::App& report_command = *app.add_subcommand("report", "Write DIR/report.html, with plots and pictures of a run");
  report_command.add_option("DIR", output.folder)->required();

  std::string example_name;
  CLI::App& example_command = *app.add_subcommand("example", "List the built-in scenarios, or print one");
  example_command.add_option("NAME", example_name);

  const CLI::App& devices_command = *app.add_subcommand("devices", "List the CPU and the GPUs");
  const CLI::App& reference_command = *app.add_subcommand("reference", "Print every scenario key");
  const CLI::App& schema_command = *app.add_subcommand("schema", "Print a JSON Schema of scenarios, for editors");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& failure) {
    return run::on_all_ranks([&] {
      if (parallel::is_root()) app.exit(failure);
      return failure.get_exit_code() == 0 ? ExitStatus::done : ExitStatus::bad_input;
    });
  }
  if (!app.get_subcommands().empty() &&
      app.count("--config") + app.count("--output") + app.count("--fresh") + app.count("--walltime") > 0) {
    throw InputError("--config, --output, --fresh and --walltime are for a run, and do not go with a subcommand");
  }
  if (check_command.parsed()) return check(request, files);
  if (compile_command.parsed()) return compile(request, architecture, keep_source);
  if (bench_command.parsed()) return run::on_all_ranks([&] { return bench(request, files, runs, json); });
  if (test_command.parsed()) {
    if (request.member) throw InputError("sim test runs whole sweeps; remove --member");
    if (const std::string tasks = parallel::several_tasks(); !tasks.empty())
      throw InputError(tasks + ", but sim test starts its own runs; start one task, with --jobs");
    suite.each = request;
    return test(suite, junit);
  }
  if (diff_command.parsed()) return diff(files, allowed);
  if (info_command.parsed()) return info(output.folder);
  if (export_command.parsed()) return export_run(exported);
  if (report_command.parsed()) return write_report(output.folder);
  if (example_command.parsed()) return example(example_name);
  if (schema_command.parsed()) return schema();
  if (devices_command.parsed()) return devices();
  if (reference_command.parsed()) return reference();
  if (request.config.empty()) throw InputError("name a scenario, as in 'sim --config run.yaml'. See 'sim --help'.");
  return run_scenario(request, output, walltime);
}

}  // namespace
}  // namespace sim::app

int main(int argc, char** argv) {
  // A closed pipe or a limit on file size should fail one write, not end the process.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    return static_cast<int>(sim::app::dispatch(argc, argv));
  } catch (const sim::Error& failure) {
    sim::log::error(failure.what());
    return static_cast<int>(failure.status());
  } catch (const std::exception& failure) {
    sim::log::error(failure.what());
    return static_cast<int>(sim::ExitStatus::run_failed);
  }
}
