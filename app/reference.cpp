#include "commands.hpp"
#include "core/files.hpp"
#include "particles/potentials.hpp"
#include "run/schema.hpp"

namespace sim::app {

ExitStatus reference() {
  write_standard_output(
      "# Scenario reference\n\n"
      "`sim reference` prints this page. Wherever a number goes, a [formula](scenarios.md#formulas) goes. "
      "`NAME` is a\n"
      "name of your choice, and `N` an item of a list. No stage may set a key that is marked as fixed.\n\n" +
      scenario::reference_tables(run::schema()) + "\n" + particles::potentials_manual());
  return ExitStatus::done;
}

}  // namespace sim::app
