#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace sim::io {

// Cuts up the lines that a reader is about to come to, and reads their numbers, on all cores. It does so only for plain
// lines: those of ASCII words and delimiters, with no quote, comment or empty cell.
class PlainRows {
 public:
  struct Row {
    std::span<const std::string_view> cells;
    std::span<const double> numbers;  // NaN for a cell that is not plainly one
    std::size_t end = 0;              // where the next line starts
  };

  // A space for `delimiter` stands for any run of blanks.
  PlainRows(std::string_view text, char delimiter) : text_(text), delimiter_(delimiter) {}

  // To the line that starts here, which must be farther on than the last. Returns whether it is plain.
  bool go_to(std::size_t start);
  // It has no cells unless it is plain.
  [[nodiscard]] const Row& row() const { return row_; }
  void leave_row() { row_ = {}; }

 private:
  struct Line {
    std::size_t start;
    std::size_t end;
    std::size_t first_cell;
    std::size_t cells;
  };

  // Each is filled by one thread, and has cache lines to itself.
  struct alignas(64) Stretch {
    std::vector<Line> lines;
    std::vector<std::string_view> cells;
    std::vector<double> numbers;
  };

  void read_from(std::size_t start);
  void read_stretch(Stretch& stretch, std::size_t start, std::size_t end) const;
  // Returns where it stopped, which is at the line's end if it is plain. The line must have one.
  const char* read_line(Stretch& stretch, const char* at) const;

  std::string_view text_;
  char delimiter_;
  std::vector<Stretch> stretches_;
  Row row_;
  std::size_t read_to_ = 0;
  std::size_t stretch_ = 0;
  std::size_t line_ = 0;
};

// The whole text, as C writes a number. Nothing unless it is finite.
std::optional<double> parse_plain_number(std::string_view text);

}  // namespace sim::io
