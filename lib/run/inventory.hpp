#pragma once

#include "io/records.hpp"

// Reads what an output folder holds.
namespace sim::run {

bool is_table(const std::filesystem::path& file);
// The names of its tables and snapshot files, in order.
std::vector<std::string> data_files(const std::filesystem::path& folder);

// One of its tables, a row at a time.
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

// For the user to read.
std::string describe_run(const std::filesystem::path& folder);

}  // namespace sim::run
