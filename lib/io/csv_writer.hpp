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

// A comma, and then the shortest text that reads back as this number.
void append_cell(std::string& row, double value);

// Quoted where needed, and never something that a spreadsheet would run as a formula.
std::string csv_cell(std::string text);

}  // namespace sim::io
