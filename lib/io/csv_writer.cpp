#include "io/csv_writer.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cmath>

namespace sim::io {

CsvWriter::CsvWriter(const std::filesystem::path& path, const std::vector<std::string>& columns)
    : file_(path, O_WRONLY | O_CREAT | O_EXCL) {
  std::string header = "step";
  for (const std::string& column : columns) header += "," + csv_cell(column);
  file_.append(header + "\n");
}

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
