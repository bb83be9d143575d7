#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/growing_file.hpp"

namespace sim::io {

// A table whose first column is the step. Each row reaches the file whole, with numbers that read back exactly.
class CsvWriter {
 public:
  CsvWriter(const std::filesystem::path& path, const std::vector<std::string>& columns);

  void write_row(std::int64_t step, const std::vector<double>& values);
  void keep(StateArchive& archive) { file_.keep(archive); }

 private:
  GrowingFile file_;
};

// The shortest text that reads back as this number.
void append_number(std::string& text, double value);
// The same, after a comma.
void append_cell(std::string& row, double value);

// Quoted where needed, and never something that a spreadsheet would run as a formula.
std::string csv_cell(std::string text);

// Adds one row to a text, without the end of the line. It is called from several threads at once.
using RowWriter = std::function<void(std::string& text, std::int64_t row)>;
// The lines of `count` rows, in parts of so many each.
std::vector<std::string> make_rows(std::int64_t count, std::int64_t in_part, const RowWriter& write);

}  // namespace sim::io
