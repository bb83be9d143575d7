#include "run/schema.hpp"

#include "commands.hpp"
#include "core/files.hpp"
#include "scenario/json_schema.hpp"

namespace sim::app {

ExitStatus schema() {
  write_standard_output(scenario::json_schema(run::schema()));
  return ExitStatus::done;
}

}  // namespace sim::app
