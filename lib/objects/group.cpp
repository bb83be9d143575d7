#include "objects/group.hpp"

#include <fmt/core.h>

#include "objects/kernels/object_element.hpp"

namespace sim::objects {
namespace {

constexpr Int64 most_objects = Int64{1} << 39;
// Objects that lie together in a vector or a thread may share a draw, so they stay together.
constexpr Int64 grain = 16;

}  // namespace

void define_object(const sets::UserFields& fields, formula::Scope& scope) {
  const formula::Expression id = formula::Expression::variable("element.id()", 0);
  scope.define("id", "the object's number", id);
  fields.define(scope);
  if (std::optional<formula::DrawKey> key = scope.draws()) {
    key->element = id;
    scope.set_draws(key);
  }
}

Group::Group(const scenario::Setting& settings, const scenario::Stage& stage, bool is_double)
    : name(settings.name()),
      total(settings["count"].integer(stage.constants(), 1, most_objects)),
      own(parallel::even_slice(total, grain)),
      fields(settings["fields"], own.count, is_double),
      initial(fields, *this, settings["fields"], stage) {
  sets::require_plain_name(settings);
  if (name == "time" || name == "step") settings.fail("has the name of a dataset in objects.h5; choose another");
  if (fields.names().empty()) settings["fields"].fail("needs at least one field, as in {q: 0}");
}

void Group::declare(Program& program, formula::Emitter& /*emitter*/) const {
  program.headers.emplace_back("objects/kernels/object_element.hpp");
  program.code += fmt::format("using Element = objects::ObjectElement<{}>;\n", fields.real_name());
}

std::vector<std::byte> Group::arguments() const { return bytes_of(ObjectArguments{fields.columns(), own.first}); }

}  // namespace sim::objects
