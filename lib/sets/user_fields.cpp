#include "sets/user_fields.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "formula/rewrite.hpp"
#include "sets/kernels/evaluate.hpp"

namespace sim::sets {

using formula::Expression;

scenario::Option field_options() {
  using namespace scenario::declare;
  return named("fields", "Your own numbers for each element, with their starting values. Kernels change them.",
               number("", ""))
      .fixed();
}

void require_plain_name(const scenario::Setting& entry) {
  if (formula::is_name(entry.name())) return;
  throw InputError(
      entry.node().key_position,
      fmt::format("a formula could not refer to '{}'; name it with letters, digits and '_'", entry.name()));
}

UserFields::UserFields(const std::vector<scenario::Setting>& entries, Int64 count, bool is_double,
                       const std::vector<std::string>& taken)
    : count_(count), is_double_(is_double) {
  for (const scenario::Setting& field : entries) {
    require_plain_name(field);
    if (std::ranges::count(taken, field.name()) + std::ranges::count(names_, field.name()) > 0)
      field.fail("has a name that means something else already; choose another");
    if (names_.size() == most_fields) field.fail(fmt::format("is one field too many; the most is {}", most_fields));
    names_.push_back(field.name());
  }
}

double UserFields::memory() const {
  return static_cast<double>(column_bytes()) * static_cast<double>(names_.size()) * (has_spare_ ? 2 : 1);
}

void UserFields::allocate(Device& device) {
  // A vector may be read from any element on.
  const std::size_t bytes = column_bytes() * names_.size() + (names_.empty() ? 0 : 64);
  buffer_ = device.allocate(bytes);
  if (has_spare_) spare_ = device.allocate(bytes);
}

Expression UserFields::variable(std::size_t number) {
  return Expression::variable(fmt::format("element.field({})", number), first_slot + static_cast<int>(number));
}

void UserFields::define(formula::Scope& scope) const {
  for (std::size_t i = 0; i < names_.size(); ++i) scope.define(names_[i], "one of your fields", variable(i));
}

std::vector<Expression> UserFields::read_initial(const scenario::Setting& section, const formula::Scope& scope) const {
  std::vector<Expression> values;
  for (const scenario::Setting& field : section.items())
    values.push_back(read_initial(values.size(), field, field, scope));
  return values;
}

Expression UserFields::read_initial(std::size_t number, const scenario::Setting& entry, const scenario::Setting& value,
                                    const formula::Scope& scope) const {
  // This refuses a name that means something else as well.
  std::ignore = scope.look_up(entry.name(), entry.node().key_position);
  Expression initial = value.expression(scope);
  for (std::size_t later = number; later < names_.size(); ++later) {
    if (formula::mentions(initial, variable(later)))
      value.fail(fmt::format("uses '{}', which has no value yet; a field may use only those above it", names_[later]));
  }
  return initial;
}

void UserFields::check_initial(const std::vector<scenario::Setting>& entries, Device& device,
                               const std::optional<parallel::Share>& share) const {
  const auto check = [&]<class Stored>(std::vector<Stored> piece, std::size_t field) {
    for (Int64 first = 0; first < count_; first += std::ssize(piece)) {
      piece.resize(std::min<Int64>(count_ - first, 1 << 20));
      device.download(std::as_writable_bytes(std::span(piece)), static_cast<const Stored*>(column(field)) + first);
      const auto bad = std::ranges::find_if(piece, [](Stored value) { return !std::isfinite(value); });
      if (bad == piece.end()) continue;
      const Int64 held = first + (bad - piece.begin());
      entries[field].fail(fmt::format("must be finite, but for element {} it comes to {}",
                                      share ? share->number_of(held) : held, *bad));
    }
  };
  for (std::size_t i = 0; i < names_.size(); ++i)
    is_double_ ? check(std::vector<double>(), i) : check(std::vector<float>(), i);
}

Buffer UserFields::reallocate(Device& device, Int64 count) {
  count_ = count;
  return std::exchange(buffer_, device.allocate(static_cast<std::size_t>(memory())));
}

FieldStart::FieldStart(const UserFields& fields, const Elements& elements, const scenario::Setting& section,
                       const scenario::Stage& stage)
    : fields_(fields), elements_(elements), section_(section), terms_(elements, "fields") {
  const formula::Scope timed = stage.timed_scope(stage.dt());
  formula::Scope scope(&timed);
  elements.define_variables(scope);
  const std::vector<Expression> values = fields.read_initial(section, scope);
  for (std::size_t i = 0; i < values.size(); ++i)
    terms_.add_evaluation(fmt::format("field{}", i), {values[i]}, fields.real_name());
}

void FieldStart::fill(Device& device) const {
  for (std::size_t i = 0; i < fields_.names().size(); ++i) {
    const EvaluateArguments arguments{.out = fields_.column(i), .count = fields_.count()};
    device.kernel(program(), fmt::format("field{}", i))
        .run(terms_.launch(device.shape_for(fields_.count()), arguments, 0));
  }
  fields_.check_initial(section_.items(), device, elements_.share());
}

}  // namespace sim::sets
