#pragma once

#include <optional>

#include "ensemble/population.hpp"
#include "io/table_reader.hpp"

namespace sim::ensemble {

// What `table`, `grid` and `systems` give each system. Table rows vary slowest, and repeats fastest.
class Variables {
 public:
  explicit Variables(const scenario::Stage& stage);

  [[nodiscard]] double count() const { return count_; }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  // The names, and the table's as the formulas spell them.
  [[nodiscard]] const std::vector<Population::Variable>& spellings() const { return spellings_; }

  // A formula in this scope reads what `values` gives.
  void define(formula::Scope& scope) const;
  // The id, and then each variable.
  [[nodiscard]] std::vector<double> values(Int64 system) const;
  [[nodiscard]] std::string describe(Int64 system) const;

 private:
  struct Column {
    std::vector<double> values;
    bool is_of_table;
    Int64 stride;  // the systems from one value to the next
  };

  void add(const std::string& name, std::vector<double> values, bool is_of_table);
  void multiply(double factor, const scenario::Setting& cause);
  // Keeps the rows that this rank's systems need.
  void read_table(const scenario::Stage& stage);
  [[nodiscard]] std::size_t kept_row(Int64 system) const;

  double count_ = 1;
  std::vector<std::string> names_;
  std::vector<Column> columns_;
  std::vector<Population::Variable> spellings_;
  std::optional<io::Table> table_;
  Int64 systems_in_row_ = 1;
  std::vector<Int64> kept_rows_;
  std::vector<std::string> unreadable_;  // columns with something other than numbers
};

// The names that the formulas at and under a node use, in order.
std::vector<std::string> names_used(const scenario::Node& node);

}  // namespace sim::ensemble
