#include "io/csv_writer.hpp"

#include <fmt/format.h>

#include <cmath>

namespace sim::io {
namespace {

std::string header_of(const std::vector<std::string>& columns) {
  std::string header = "step";
  for (const std::string& column : columns) header += "," + csv_cell(column);
  return header + "\n";
}

}  // namespace

CsvWriter::CsvWriter(const std::filesystem::path& path, const std::vector<std::string>& columns)
    : file_(path, header_of(columns)) {}

void CsvWriter::write_row(std::int64_t step, const std::vector<double>& values) {
  std::string row = std::to_string(step);
  for (const double value : values) append_cell(row, value);
  file_.append(row + "\n");
}

void append_cell(std::string& row, double value) {
  row += ',';
  row += std::isnan(value) ? "nan" : fmt::to_string(value);
}

std::string csv_cell(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, 1, '\'');
  if (text.find_first_of(",;\"\r\n\t") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace sim::io
