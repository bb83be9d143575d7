#include "sets/kernel_settings.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace sim::sets {
namespace {

constexpr std::size_t most_kernels = 64;

bool declares(const std::vector<formula::StatementSyntax>& code, const std::string& name) {
  return std::ranges::any_of(code, [&](const formula::StatementSyntax& statement) {
    return (statement.kind == formula::StatementSyntax::Kind::let && statement.subject.name == name) ||
           declares(statement.body, name) || declares(statement.otherwise, name);
  });
}

}  // namespace

scenario::Option kernel_options() {
  using namespace scenario::declare;
  return named(
      "kernels", "Your own code, run for each element of a set after a step's physics, in the order written.",
      section("", "",
              {list("over", "The set, or several that share the variables used.", text("", "")),
               text("code", "The statements."),
               number("every", "It runs after the steps whose number is a multiple of this.").defaults_to("1"),
               number("threads", "The work size: threads in a block. It changes no result.")
                   .defaults_to(std::to_string(usual_work_size)),
               number("steps_per_sweep", "For objects, the most steps in one pass over memory. It changes no result.")
                   .defaults_to("auto")}));
}

bool KernelSettings::is_over(const std::string& set_name) const {
  return std::ranges::contains(over, set_name, &scenario::Setting::text);
}

formula::Procedure KernelSettings::bind(const formula::Scope& scope, const formula::Abilities& abilities) const {
  return formula::bind_procedure(code, setting.path() + " over " + abilities.set_name, scope, abilities);
}

std::vector<KernelSettings> read_kernels(const scenario::Stage& stage) {
  std::vector<KernelSettings> kernels;
  for (const scenario::Setting& kernel : stage["kernels"].items()) {
    if (kernels.size() == most_kernels)
      kernel.fail(fmt::format("is one kernel too many; the most is {}", most_kernels));
    const std::vector<scenario::Setting> over = kernel["over"].items();
    if (over.empty()) kernel["over"].fail("is missing. Name the set whose elements the code is for.");
    for (auto set = over.begin(); set != over.end(); ++set) {
      if (std::ranges::contains(over.begin(), set, set->text(), &scenario::Setting::text))
        set->fail("is listed twice; keep one");
    }
    const scenario::Setting code = kernel["code"];
    kernels.push_back({kernel, over, kernel["every"].integer(stage.constants(), 1, Int64{1} << 52),
                       static_cast<int>(kernel["threads"].integer(stage.constants(), 1, most_threads)),
                       formula::parse_statements(code.text(), code.node().position)});
  }
  return kernels;
}

std::vector<std::string> assigned_over(const scenario::Stages& stages, const std::vector<std::string>& set_names) {
  std::vector<std::string> names;
  for (const scenario::Stage& stage : stages) {
    for (const KernelSettings& kernel : read_kernels(stage)) {
      if (std::ranges::none_of(set_names, [&](const std::string& set) { return kernel.is_over(set); })) continue;
      for (const formula::Syntax& name : formula::assigned_names(kernel.code)) {
        if (!declares(kernel.code, name.name)) names.push_back(name.name);
      }
    }
  }
  return names;
}

void require_room(const formula::Emitter& emitter, const Position& position) {
  constexpr std::size_t most_numbers = 3000;
  if (emitter.count() <= most_numbers) return;
  throw InputError(position,
                   fmt::format("with this, the code for one set holds {} numbers; the most is {}. Use a loop.",
                               emitter.count(), most_numbers));
}

}  // namespace sim::sets
