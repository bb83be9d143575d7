#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace sim::io {

// A column of text. Each distinct cell is kept once, in the order of first appearance.
struct Labels {
  std::vector<std::string> distinct;
  std::vector<std::uint32_t> places;  // for each row, in `distinct`

  const std::string& operator[](std::size_t row) const { return distinct[places[row]]; }
};

// A CSV file as people and spreadsheets write it: cells apart by commas, semicolons, tabs or spaces, with decimal
// points or commas, under a header that may follow a title. Columns are found by name, in any letter case. Every
// failure is an InputError with the file and the line.
class Table {
 public:
  // Whether to keep the last row of the table so far. The others are only checked.
  using Filter = std::function<bool(const Table&)>;

  // The columns not named in `text_columns` hold numbers. One that does not is an error only once it is asked for.
  explicit Table(std::filesystem::path path, const std::vector<std::string>& text_columns = {},
                 const Filter& keeps = {});

  // Of those that were kept.
  [[nodiscard]] std::size_t rows() const { return rows_; }
  // Never 0.
  [[nodiscard]] std::size_t rows_in_file() const { return rows_in_file_; }
  // As the header spells them.
  [[nodiscard]] std::vector<std::string> columns() const;
  [[nodiscard]] bool has(std::string_view name) const;
  // Fails if there is any other column, so that a misspelt one is not ignored.
  void allow_only(const std::vector<std::string>& names) const;

  // All are finite.
  [[nodiscard]] const std::vector<double>& numbers(std::string_view name) const;
  [[nodiscard]] bool holds_numbers(std::string_view name) const { return column(name).fault.empty(); }
  [[nodiscard]] const Labels& labels(std::string_view name) const { return column(name).labels; }

  [[nodiscard]] std::size_t line(std::size_t row) const;
  [[noreturn]] void fail(std::size_t row, const std::string& message) const;
  [[noreturn]] void fail_at_header(const std::string& message) const;

 private:
  class Reader;

  struct Column {
    std::string name;
    bool is_text = false;
    std::vector<double> numbers;
    Labels labels;
    std::string fault;  // why it cannot be read as numbers
  };

  // A row that is not on the line after the row before.
  struct Jump {
    std::size_t row;
    std::size_t line;
  };

  [[nodiscard]] const Column& column(std::string_view name) const;
  [[nodiscard]] std::string locate(std::size_t line, const std::string& message) const;

  std::filesystem::path path_;
  std::vector<Column> columns_;
  std::vector<Jump> jumps_;
  std::size_t header_line_ = 1;
  std::size_t rows_ = 0;
  std::size_t rows_in_file_ = 0;
};

}  // namespace sim::io
