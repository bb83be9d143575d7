#include "ensemble/variables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "sets/user_fields.hpp"

namespace sim::ensemble {
namespace {

using formula::Expression;
using scenario::Setting;

constexpr Int64 most_systems = Int64{1} << 40;

void add_names(const formula::Syntax& syntax, std::vector<std::string>& names) {
  if (syntax.kind == formula::Syntax::Kind::name) names.push_back(syntax.name);
  for (const formula::Syntax& argument : syntax.arguments) add_names(argument, names);
}

std::vector<double> read_axis(const Setting& axis, const formula::Scope& scope) {
  std::vector<double> values;
  if (axis["values"].is_given()) {
    for (const char* key : {"from", "to", "count", "spacing"}) {
      if (axis[key].is_given()) axis[key].fail("cannot be given with 'values'");
    }
    for (const Setting& item : axis["values"].items()) values.push_back(item.number(scope));
    if (values.empty()) axis["values"].fail("needs at least one number");
    return values;
  }
  const bool is_log = axis["spacing"].is("log");
  const double from = is_log ? axis["from"].positive(scope) : axis["from"].number(scope);
  const double to = is_log ? axis["to"].positive(scope) : axis["to"].number(scope);
  const Int64 count = axis["count"].integer(scope, 1, 100'000'000);
  for (Int64 i = 0; i < count; ++i) {
    const double share = count == 1 ? 0 : static_cast<double>(i) / static_cast<double>(count - 1);
    values.push_back(share == 1 ? to : is_log ? from * std::pow(to / from, share) : from + (to - from) * share);
  }
  return values;
}

}  // namespace

Variables::Variables(const scenario::Stage& stage) {
  const Setting ensemble = stage["ensemble"];
  const auto repeats = static_cast<double>(ensemble["systems"].integer(stage.constants(), 1, most_systems));
  std::vector<std::vector<double>> axes;
  double in_row = repeats;
  for (const Setting& axis : ensemble["grid"].items()) {
    sets::require_plain_name(axis);
    in_row *= static_cast<double>(axes.emplace_back(read_axis(axis, stage.constants())).size());
  }
  systems_in_row_ = static_cast<Int64>(std::min<double>(in_row, most_systems));
  if (ensemble["table"].is_given()) read_table(stage);
  for (auto values = axes.begin(); const Setting& axis : ensemble["grid"].items()) {
    multiply(static_cast<double>(values->size()), axis);
    add(axis.name(), std::move(*values++), false);
  }
  multiply(repeats, ensemble["systems"]);
}

void Variables::define(formula::Scope& scope) const {
  scope.define("id", "the system's number", Expression::variable("id", 0));
  for (const auto& [name, input] : spellings_)
    scope.define(name, "a variable of the grid or table", Expression::variable(names_[input], input + 1));
  for (const std::string& name : unreadable_) {
    // Asking for its numbers raises the table's own error.
    scope.define(name, {"a column of the table", [this, name](const Position&) { return table_->numbers(name)[0]; }});
  }
}

std::vector<double> Variables::values(Int64 system) const {
  std::vector<double> all{static_cast<double>(system)};
  const std::size_t row = kept_row(system);
  for (const auto& [values, is_of_table, stride] : columns_)
    all.push_back(values[is_of_table ? row : system / stride % std::ssize(values)]);
  return all;
}

std::string Variables::describe(Int64 system) const {
  if (!table_) return fmt::format("system {}", system);
  return fmt::format("system {} (line {} of the table)", system, table_->line(kept_row(system)));
}

std::size_t Variables::kept_row(Int64 system) const {
  return std::ranges::lower_bound(kept_rows_, system / systems_in_row_) - kept_rows_.begin();
}

void Variables::add(const std::string& name, std::vector<double> values, bool is_of_table) {
  spellings_.push_back({name, static_cast<int>(names_.size())});
  names_.push_back(name);
  columns_.push_back({std::move(values), is_of_table, 1});
}

void Variables::multiply(double factor, const Setting& cause) {
  count_ *= factor;
  if (count_ > most_systems) cause.fail(fmt::format("makes {:.3g} systems, which no machine could hold", count_));
  for (Column& column : columns_) column.stride *= static_cast<Int64>(factor);
}

void Variables::read_table(const scenario::Stage& stage) {
  const Setting ensemble = stage["ensemble"];
  const auto is_needed = [this](const io::Table& so_far) {
    const auto row = static_cast<Int64>(so_far.rows_in_file()) - 1;
    if (row > most_systems / systems_in_row_ || !deal::has_any(row * systems_in_row_, systems_in_row_)) return false;
    kept_rows_.push_back(row);
    return true;
  };
  const io::Table& table = table_.emplace(ensemble["table"].text(), std::vector<std::string>{}, is_needed);
  count_ = static_cast<double>(table.rows_in_file());
  for (const std::string& name : table.columns())
    table.holds_numbers(name) ? add(name, table.numbers(name), true) : unreadable_.push_back(name);

  std::vector<std::string> used = names_used(ensemble["bodies"].node());
  std::vector<std::string> taken = stage.constants().names();
  taken.emplace_back("id");
  taken.append_range(table.columns());
  for (const Setting& axis : ensemble["grid"].items()) taken.push_back(axis.name());
  for (const Setting& parameter : ensemble["parameters"].items()) {
    taken.push_back(parameter.name());
    used.append_range(names_used(parameter.node()));
  }
  for (const std::string& name : used) {
    if (!table.has(name) || std::ranges::contains(taken, name)) continue;
    std::ignore = table.numbers(name);
    const auto column = std::ranges::find_if(names_, [&](const auto& own) { return equal_ignoring_case(own, name); });
    spellings_.push_back({name, static_cast<int>(column - names_.begin())});
    taken.push_back(name);
  }
}

std::vector<std::string> names_used(const scenario::Node& node) {
  std::vector<std::string> names;
  if (node.kind == scenario::Node::Kind::scalar) add_names(formula::parse(node.text, node.position), names);
  for (const scenario::Node& child : node.children) names.append_range(names_used(child));
  return names;
}

}  // namespace sim::ensemble
