#include "particles/changes.hpp"

#include "particles/fields.hpp"
#include "sets/kernel_settings.hpp"

namespace sim::particles {
namespace {

bool calls_action(const std::vector<formula::StatementSyntax>& code, std::string_view name) {
  return std::ranges::any_of(code, [&](const formula::StatementSyntax& statement) {
    return (statement.kind == formula::StatementSyntax::Kind::call && statement.subject.name == name) ||
           calls_action(statement.body, name) || calls_action(statement.otherwise, name);
  });
}

}  // namespace

Changes foresee_changes(const scenario::Stages& stages, const Configuration& configuration) {
  Changes changes;
  bool has_rules = false;
  bool forms = false;
  for (const scenario::Stage& stage : stages) {
    for (const sets::KernelSettings& kernel : sets::read_kernels(stage)) {
      changes.divides |= calls_action(kernel.code, "divide");
      changes.removes |= calls_action(kernel.code, "remove");
    }
    for (const char* face : face_names) changes.removes |= stage["particles"]["faces"][face]["type"].is("remove");
    for (const int part : term_parts) {
      for (const scenario::Setting& kind : stage["particles"][part_names.at(part)].items()) {
        forms |= part == 1 && kind["form"].is_given();
        has_rules |= kind["break_when"].is_given() || kind["half_life"].is_given();
      }
    }
  }
  for (const int part : term_parts) {
    const bool may_exist = configuration.terms.at(part).total() > 0 || (part == 1 && forms);
    changes.terms.at(part) = may_exist && (has_rules || forms || changes.count());
  }
  return changes;
}

}  // namespace sim::particles
