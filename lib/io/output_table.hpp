#pragma once

#include "io/records.hpp"

namespace sim::io {

// A table that sim wrote, a row at a time.
class TableRows {
 public:
  explicit TableRows(const std::filesystem::path& path);

  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  // Returns whether there was another row.
  bool next();
  [[nodiscard]] std::string_view cell(std::size_t column) const;
  // Of all its rows. It reads those that are left.
  std::size_t count();

 private:
  std::optional<io::MappedText> text_;
  io::Records records_{"", ','};
  std::vector<std::string> columns_;
  std::size_t rows_ = 0;
};

struct OutputColumn {
  std::string name;
  std::vector<double> numbers;     // NaN for a cell that holds none
  std::vector<std::string> texts;  // only if the column holds words
};

// The whole of such a table. Unlike a user's, it may hold NaN, or no rows. With `wanted`, only those columns.
std::vector<OutputColumn> read_output_table(const std::filesystem::path& path,
                                            const std::vector<std::string>& wanted = {});

}  // namespace sim::io
