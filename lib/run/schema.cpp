#include "run/schema.hpp"

#include "lattice/options.hpp"
#include "run/comparison.hpp"
#include "run/engine_factory.hpp"
#include "run/scenario_file.hpp"
#include "run/tables.hpp"
#include "scenario/box.hpp"
#include "sets/kernel_settings.hpp"

namespace sim::run {
namespace {

using namespace scenario::declare;
using scenario::Option;

Option time_options() {
  return section(
      "time", "The clock.",
      {number("dt", "The time step. A stage may change it, but not a lattice's."),
       number("steps", "How many steps to take. With 0, the run only observes and writes.").instead_of("end").fixed(),
       number("end", "When to stop, in place of `steps`. The time step is shortened to land on it.")
           .instead_of("steps")
           .fixed()});
}

Option compute_options() {
  const auto placement = [](bool is_documented) {
    const auto doc = [&](const char* text) { return is_documented ? text : ""; };
    return std::vector{
        choice("backend", doc("`auto` is the GPU if there is one."), {"auto", "cuda", "cpu"})
            .defaults_to("auto")
            .fixed(),
        number("blocks", doc("Blocks in each launch that steps. It changes no result.")).defaults_to("auto"),
        number("threads",
               doc("Threads in each of those blocks; on the CPU, the cells across a tile. It changes no result."))
            .defaults_to("auto")};
  };
  std::vector<Option> keys = placement(true);
  keys.push_back(
      choice("precision", "`auto` is double wherever single would change the answer.", {"auto", "single", "double"})
          .defaults_to("auto")
          .fixed());
  for (const EngineKind& kind : engine_kinds()) {
    keys.push_back(section(kind.name, "`backend`, `blocks` and `threads` for this engine alone.", placement(false)));
    for (const std::string& part : kind.parts) {
      keys.push_back(section(part, "Likewise, for these alone. A stage may change all three.", placement(false)));
      keys.back().children.front().is_fixed = false;
    }
  }
  return section("compute", "Where and how the work is done.", keys);
}

std::vector<Option> with_cadence(std::vector<Option> keys) {
  keys.insert(keys.begin(),
              {number("every", "Steps from one to the next.").instead_of("interval"),
               number("interval", "Time from one to the next, met at the nearest step.").instead_of("every")});
  return keys;
}

Option observe_options() {
  return section("observe",
                 "Rows of `observables.csv`. The first step and the last of each stage always have one; with `results` "
                 "or `tables` "
                 "and no cadence, about a thousand steps do.",
                 with_cadence({named("values", "The columns. Each may use those above it.", number("", "")).fixed(),
                               table_options()}));
}

Option output_options() {
  return section(
      "output", "Snapshots. The first and last step always have one.",
      with_cadence(
          {text("directory",
                "The output folder, relative to the scenario. If left out, `out/NAME` in the working directory.")
               .fixed(),
           flag("snapshots", "`false` writes none.").defaults_to("true").fixed(),
           list("save", "What a snapshot holds, in place of the usual fields. Each engine's page lists them.",
                text("", ""))
               .fixed(),
           lattice::stream_options(),
           text("checkpoint",
                "The wall-clock time between [checkpoints](batch.md), such as `30s` or `1h`. With `false`, only a run "
                "that is stopped writes one.")
               .defaults_to("10m")
               .fixed()}));
}

Option results_options() {
  return named("results", "Numbers worked out once, at the end, from the observations.",
               section("", "",
                       {number("value", "What to take at each observation."),
                        choice("reduce", "`slope` is per unit of time, and `frequency` counts cycles about the mean.",
                               {"last", "mean", "min", "max", "std", "slope", "frequency"})
                            .defaults_to("last"),
                        number("from", "Earlier observations are left out.").defaults_to("0")}))
      .fixed();
}

Option expect_options() {
  return list("expect",
              "Checks on the results and the last observation. If one fails, or is NaN, the exit status is 1.",
              section(
                  "", "",
                  {number("value", "What to check."), number("equals", "What it should be.").instead_of("between"),
                   number("within", "How far from `equals` it may be.").defaults_to("0").instead_of("within_relative"),
                   number("within_relative", "The same, as a share of `equals`.").instead_of("within"),
                   numbers("between", "The least and the greatest that it may be, in place of `equals`.")
                       .instead_of("equals")}))
      .fixed();
}

Option stages_options() {
  return list("stages", "Parts of the run, in place of `time.steps`.",
              section(
                  "", "",
                  {number("steps", "How many steps the stage takes, or may take with `until`.").instead_of("duration"),
                   number("duration", "The same, in time.").instead_of("steps"),
                   number("until",
                          "A condition that ends the stage early. `change(v)` is the relative change of `v` since the "
                          "last check."),
                   number("check_every", "Steps between checks of `until`.").defaults_to("100"),
                   flag("required", "Whether the run fails if `until` is never met.").defaults_to("true"),
                   overrides("set", "Dotted paths with new values, which stay in force.")}))
      .fixed();
}

Option build_schema() {
  std::vector keys{text("description", "One line about the scenario."),
                   number("seed", "Seeds all random numbers.").defaults_to("1").fixed(),
                   named("parameters", "Named numbers for formulas. They may use each other.", number("", "")),
                   scenario::box_options(), time_options()};
  for (const EngineKind& kind : engine_kinds()) keys.push_back(kind.options());
  keys.insert(keys.end(), {sets::kernel_options(), compute_options(), observe_options(), output_options(),
                           results_options(), expect_options(), stages_options(), compare_options(), sweep_options()});
  return section("", "", keys);
}

}  // namespace

const Option& schema() {
  static const Option root = build_schema();
  return root;
}

}  // namespace sim::run
