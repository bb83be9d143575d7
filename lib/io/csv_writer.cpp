#include "io/csv_writer.hpp"

#include <fmt/compile.h>

#include <array>
#include <cmath>

#include "core/threads.hpp"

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

void append_number(std::string& text, double value) {
  std::array<char, 32> digits{};
  const char* end = fmt::format_to(digits.data(), FMT_COMPILE("{}"), std::isnan(value) ? std::abs(value) : value);
  text.append(digits.data(), end - digits.data());
}

void append_cell(std::string& row, double value) {
  row += ',';
  append_number(row, value);
}

std::vector<std::string> make_rows(std::int64_t count, std::int64_t in_part, const RowWriter& write) {
  std::vector<std::string> parts(divide_up(count, in_part));
  const auto make_part = [&](std::int64_t part) {
    std::string text;
    for (std::int64_t row = part * in_part; row < std::min(count, (part + 1) * in_part); ++row) {
      write(text, row);
      text += '\n';
    }
    parts[part] = std::move(text);
  };
  for_each_in_parallel(std::ssize(parts), make_part, divide_up<std::int64_t>(1000, in_part) + 1);
  return parts;
}

std::string csv_cell(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, 1, '\'');
  if (text.find_first_of(",;\"\r\n\t") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace sim::io
