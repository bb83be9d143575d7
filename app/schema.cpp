#include "run/schema.hpp"

#include <iostream>

#include "commands.hpp"
#include "scenario/json_schema.hpp"

namespace sim::app {

ExitStatus schema() {
  std::cout << scenario::json_schema(run::schema());
  return ExitStatus::done;
}

}  // namespace sim::app
