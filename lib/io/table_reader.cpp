#include "io/table_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "core/error.hpp"
#include "core/huge_pages.hpp"
#include "core/text.hpp"
#include "io/records.hpp"

namespace sim::io {
namespace {

bool has_number(const Records& row) {
  return std::ranges::any_of(row.cells(), [](std::string_view cell) { return parse_number(cell).has_value(); });
}

// A header is a row without numbers above a row with some. Of several, the others are titles, and so are narrower.
std::optional<Records> widest_header(std::string_view text, std::string_view delimiters, bool reads_comments) {
  constexpr int most_rows_above = 100;
  std::optional<Records> widest;
  for (const char delimiter : delimiters) {
    Records row(text, delimiter, reads_comments);
    for (int tried = 0; tried < most_rows_above && row.next(); ++tried) {
      if (has_number(row) || (widest && widest->cells().size() >= row.cells().size())) continue;
      if (Records below = row; below.next() && has_number(below)) widest = row;
    }
  }
  return widest;
}

std::optional<Records> find_header(std::string_view text) {
  // NumPy writes its header as a comment.
  for (const bool reads_comments : {false, true}) {
    std::optional<Records> header = widest_header(text, ";,\t", reads_comments);
    if (header && header->cells().size() > 1) return header;
    std::optional<Records> spaced = widest_header(text, " ", reads_comments);
    if (Records below = spaced.value_or(Records("", ' ')); below.next() && below.cells().size() > 1) return spaced;
    if (header) return widest_header(text, "\t", reads_comments).value_or(*header);
  }
  return std::nullopt;
}

// As 12,345 does, but not 0,345 or 12,34.
bool could_group_thousands(std::string_view number) {
  number.remove_prefix(number.find_first_of("0123456789,"));
  const std::size_t comma = number.find(',');
  return comma >= 1 && comma <= 3 && number[0] != '0' && number.size() == comma + 4;
}

}  // namespace

class Table::Reader {
 public:
  Reader(Table& table, Records header) : table_(table), row_(std::move(header)), places_(row_.cells().size()) {}

  void read_header(const std::vector<std::string>& text_columns) {
    table_.header_line_ = row_.line();
    for (const std::string_view cell : row_.cells()) {
      if (!cell.empty() && std::ranges::count(row_.cells(), cell) > 1)
        table_.fail_at_header(
            fmt::format("two columns are named '{}'. Rename one, or if this is a row of units, remove it.", cell));
      const auto is_this = [&](const std::string& name) { return equal_ignoring_case(name, cell); };
      table_.columns_.push_back({.name = unescape(cell), .is_text = std::ranges::any_of(text_columns, is_this)});
    }
    row_.skip_comments();
    row_.read_ahead();
  }

  void read_rows(const Filter& keeps) {
    for (std::size_t last_line = 0; row_.next();) {
      if (row_.line() != last_line + 1) table_.jumps_.push_back({table_.rows_, row_.line()});
      const std::span<const std::string_view> cells = row_.cells();
      if (cells.size() > table_.columns_.size()) {
        table_.fail(table_.rows_,
                    fmt::format("this row has {} cells, but the header on line {} names {} columns{}", cells.size(),
                                table_.header_line_, table_.columns_.size(),
                                row_.delimiter() == ',' ? ". Decimal commas need semicolons between the cells." : ""));
      }
      for (std::size_t i = 0; i < table_.columns_.size(); ++i) {
        const std::string_view cell = i < cells.size() ? cells[i] : "";
        table_.columns_[i].is_text ? add_label(i, cell) : add_number(table_.columns_[i], cell, row_.known_number(i));
      }
      ++table_.rows_;
      ++table_.rows_in_file_;
      if (!keeps || keeps(table_)) {
        last_line = row_.line();
      } else {
        drop_last_row();
      }
    }
    check_decimal_marks();
  }

 private:
  struct Example {
    std::string_view cell;
    std::size_t line = 0;
  };

  void drop_last_row() {
    const std::size_t rows = --table_.rows_;
    if (table_.jumps_.back().row == rows) table_.jumps_.pop_back();
    for (Column& column : table_.columns_) {
      if (column.numbers.size() > rows) column.numbers.pop_back();
      if (column.is_text) column.labels.places.pop_back();
    }
  }

  void add_label(std::size_t column, std::string_view cell) {
    Labels& labels = table_.columns_[column].labels;
    const auto [entry, is_new] = places_[column].try_emplace(cell, labels.distinct.size());
    if (is_new) labels.distinct.push_back(unescape(cell));
    labels.places.push_back(entry->second);
  }

  void add_number(Column& column, std::string_view cell, double known) {
    if (!column.fault.empty()) return;
    const std::optional<double> number = std::isnan(known) ? parse_number(cell) : known;
    if (!number) {
      column.fault = table_.locate(
          row_.line(), cell.empty() ? fmt::format("this row has no '{}'. Fill it in, or remove the row.", column.name)
                                    : fmt::format("'{}' is '{:.60}', but it must be a plain, finite number such as "
                                                  "-1234.5 or 1e-3",
                                                  column.name, cell));
      return;
    }
    reserve_more(column.numbers, 1);
    column.numbers.push_back(*number);
    if (point_.line == 0 && cell.contains('.')) point_ = {cell, row_.line()};
    if (!std::isnan(known) || comma_is_decimal_ || !cell.contains(',')) return;
    if (comma_.line == 0) comma_ = {cell, row_.line()};
    comma_is_decimal_ = row_.delimiter() == ';' || !could_group_thousands(cell);
  }

  void check_decimal_marks() const {
    if (comma_.line == 0 || (comma_is_decimal_ && point_.line == 0)) return;
    const std::string doubt =
        point_.line == 0 ? fmt::format("the comma in '{}' could mark decimals or thousands", comma_.cell)
                         : fmt::format("'{}' has a comma, but '{}' on line {} has a point, so one may mark thousands",
                                       comma_.cell, point_.cell, point_.line);
    throw InputError(table_.locate(comma_.line, doubt + ". Use decimal points, and no thousands separators."));
  }

  Table& table_;
  Records row_;
  std::vector<std::unordered_map<std::string_view, std::uint32_t>> places_;  // of labels, for each column
  Example point_;
  Example comma_;
  bool comma_is_decimal_ = false;
};

Table::Table(std::filesystem::path path, const std::vector<std::string>& text_columns, const Filter& keeps)
    : path_(std::move(path)) {
  const MappedText file(path_);
  const std::optional<Records> header = find_header(file.text());
  if (!header) fail_at_header("expected a row of column names, and then rows of numbers");
  Reader reader(*this, *header);
  reader.read_header(text_columns);
  reader.read_rows(keeps);
  if (rows_in_file_ == 0) fail_at_header("there are no rows under this header");
  // A column with no name is the row number that pandas and R add, or a spreadsheet's margin.
  std::erase_if(columns_, [](const Column& column) { return column.name.empty(); });
}

std::vector<std::string> Table::columns() const {
  std::vector<std::string> names;
  for (const Column& column : columns_) names.push_back(column.name);
  return names;
}

bool Table::has(std::string_view name) const {
  return std::ranges::any_of(columns_, [&](const Column& column) { return equal_ignoring_case(column.name, name); });
}

void Table::allow_only(const std::vector<std::string>& names) const {
  for (const Column& column : columns_) {
    const auto known =
        std::ranges::find_if(names, [&](const std::string& name) { return equal_ignoring_case(column.name, name); });
    if (known == names.end() || &this->column(*known) != &column)
      fail_at_header(fmt::format("unknown column '{}'. {}", column.name, suggest(column.name, names)));
  }
}

const std::vector<double>& Table::numbers(std::string_view name) const {
  const Column& found = column(name);
  if (!found.fault.empty()) throw InputError(found.fault);
  return found.numbers;
}

std::size_t Table::line(std::size_t row) const {
  const Jump& jump = *std::prev(std::ranges::upper_bound(jumps_, row, {}, &Jump::row));
  return jump.line + row - jump.row;
}

void Table::fail(std::size_t row, const std::string& message) const { throw InputError(locate(line(row), message)); }

void Table::fail_at_header(const std::string& message) const { throw InputError(locate(header_line_, message)); }

const Table::Column& Table::column(std::string_view name) const {
  const Column* found = nullptr;
  int matches = 0;
  for (const Column& candidate : columns_) {
    if (candidate.name == name) return candidate;
    if (!equal_ignoring_case(candidate.name, name)) continue;
    found = &candidate;
    ++matches;
  }
  if (matches == 1) return *found;
  fail_at_header(fmt::format("there is {} column '{}'. The header has: {}.", matches == 0 ? "no" : "more than one",
                             name, join(columns())));
}

std::string Table::locate(std::size_t line, const std::string& message) const {
  return fmt::format("{}:{}: {}", path_.string(), line, message);
}

}  // namespace sim::io
