#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "io/csv_writer.hpp"

// What all exports share.
namespace sim::io {

using Places = std::vector<std::size_t>;

// Which values lie in any of the ranges, each of which is a number or FROM..TO. With no range, all do.
Places find_in_ranges(const std::vector<double>& values, const std::vector<std::string>& ranges, const char* flag,
                      double slack = 0);
// `wanted` is last, all, or a range.
Places select_frames(const std::vector<double>& times, const std::string& wanted);

// The columns that a field takes: velocity_x and so on for a vector.
std::vector<std::string> component_names(const std::string& field, std::size_t components);

// The components of one of `count` elements.
inline std::span<const double> share_of(const std::vector<double>& values, std::size_t element, std::size_t count) {
  return std::span(values).subspan(values.size() / count * element, values.size() / count);
}

// Each value, after a separator.
void append_numbers(std::string& text, char separator, std::span<const double> values);

// Text that is handed on a piece at a time. Numbers read back exactly.
class TextSink {
 public:
  explicit TextSink(std::function<void(std::string_view)> write) : write_(std::move(write)) {}

  template <class... Values>
  void print(fmt::format_string<Values...> format, Values&&... values) {
    fmt::format_to(fmt::appender(held_), format, std::forward<Values>(values)...);
    if (held_.size() > 1 << 20) flush();
  }

  // Rows are made on all cores.
  void print_rows(std::size_t count, const RowWriter& write);

  void flush() {
    write_({held_.data(), held_.size()});
    held_.clear();
  }

 private:
  std::function<void(std::string_view)> write_;
  fmt::memory_buffer held_;
};

}  // namespace sim::io
