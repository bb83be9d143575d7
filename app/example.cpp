#include <fmt/core.h>

#include "commands.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "scenario/examples.hpp"
#include "scenario/yaml.hpp"

namespace sim::app {

ExitStatus example(const std::string& name) {
  std::vector<std::string> names;
  for (const scenario::Example& one : scenario::examples()) {
    names.emplace_back(one.name);
    if (name.empty()) {
      const scenario::Node root = scenario::read_yaml({one.name, one.text});
      const scenario::Node* description = root.find("description");
      write_standard_output(
          fmt::format("{:22}{:11}{}\n", one.name, one.topic, description != nullptr ? description->text : ""));
    } else if (equal_ignoring_case(name, one.name) || equal_ignoring_case(name, names.back() + ".yaml")) {
      write_standard_output(one.text);
      return ExitStatus::done;
    }
  }
  if (name.empty()) return ExitStatus::done;
  throw InputError(fmt::format("there is no example '{}'. {}", name, suggest(name, names)));
}

}  // namespace sim::app
