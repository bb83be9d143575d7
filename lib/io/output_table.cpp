#include "io/output_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace sim::io {
namespace {

// Undoes csv_cell().
std::string plain_text(std::string_view cell) {
  if (cell.starts_with('\'') && cell.find_first_of("=+-@\t\r") == 1) cell.remove_prefix(1);
  return unescape(cell);
}

void add_cell(OutputColumn& column, std::string_view cell) {
  double value = std::nan("");
  const bool is_number = cell.empty() || std::from_chars(cell.begin(), cell.end(), value).ptr == cell.end();
  if (!is_number || !column.texts.empty()) {
    while (column.texts.size() < column.numbers.size()) {
      const double earlier = column.numbers[column.texts.size()];
      column.texts.push_back(std::isnan(earlier) ? "" : fmt::to_string(earlier));
    }
    column.texts.push_back(plain_text(cell));
  }
  column.numbers.push_back(is_number ? value : std::nan(""));
}

}  // namespace

TableRows::TableRows(const std::filesystem::path& path) {
  if (std::filesystem::is_empty(path)) return;
  records_ = {text_.emplace(path).text(), ','};
  records_.next();
  columns_.assign(records_.cells().begin(), records_.cells().end());
}

bool TableRows::next() {
  const bool has_row = records_.next();
  rows_ += has_row ? 1 : 0;
  return has_row;
}

std::string_view TableRows::cell(std::size_t column) const {
  return column < records_.cells().size() ? records_.cells()[column] : "";
}

std::size_t TableRows::count() {
  while (next()) {
  }
  return rows_;
}

std::vector<OutputColumn> read_output_table(const std::filesystem::path& path, const std::vector<std::string>& wanted) {
  TableRows rows(path);
  std::vector<OutputColumn> columns;
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < rows.columns().size(); ++place) {
    const std::string name = plain_text(rows.columns()[place]);
    if (!wanted.empty() && !std::ranges::contains(wanted, name)) continue;
    columns.push_back({name});
    places.push_back(place);
  }
  while (rows.next()) {
    for (std::size_t i = 0; i < columns.size(); ++i) add_cell(columns[i], rows.cell(places[i]));
  }
  return columns;
}

}  // namespace sim::io
