#pragma once

#include "sets/user_fields.hpp"

namespace sim::objects {

// Adds `id` and the fields.
void define_object(const sets::UserFields& fields, formula::Scope& scope);

// One entry of `objects`.
class Group : public sets::Elements {
 public:
  Group(const scenario::Setting& settings, const scenario::Stage& stage, bool is_double);

  const std::string name;
  const Int64 total;
  const parallel::Slice own;
  sets::UserFields fields;
  const sets::FieldStart initial;

  [[nodiscard]] Int64 count() const override { return fields.count(); }
  [[nodiscard]] parallel::Share share() const override { return {total, own}; }
  void define_variables(formula::Scope& scope) const override { define_object(fields, scope); }
  void declare(Program& program, formula::Emitter& emitter) const override;
  [[nodiscard]] std::vector<std::byte> arguments() const override;
};

}  // namespace sim::objects
