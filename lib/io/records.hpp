#pragma once

#include <cmath>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "device/device.hpp"
#include "io/plain_rows.hpp"

// The pieces of a text file of numbers.
namespace sim::io {

// A user's text file, mapped into memory, without its byte order mark.
class MappedText {
 public:
  explicit MappedText(const std::filesystem::path& path);

  [[nodiscard]] std::string_view text() const { return text_; }

 private:
  Buffer mapping_;
  std::string_view text_;
};

// A cell's text, with each doubled quote made single.
std::string unescape(std::string_view cell);

// Also takes a plus sign, a typographic minus, a decimal comma and Fortran's 1D-3. Nothing unless it is finite.
std::optional<double> parse_number(std::string_view text);

// Walks through the rows of a text that hold something, with any kind of line end.
class Records {
 public:
  // A space for `delimiter` stands for any run of blanks. Lines that start with # are passed over, unless
  // `reads_comments`.
  Records(std::string_view text, char delimiter, bool reads_comments = false)
      : text_(text), delimiter_(delimiter), reads_comments_(reads_comments) {}

  // Returns whether there was another row.
  bool next();
  void skip_comments() { reads_comments_ = false; }
  // Makes a walk to the end several times faster. It must not be copied from then on.
  void read_ahead() { reads_ahead_ = true; }

  // Without padding, outer quotes, or the empty cells at the end.
  [[nodiscard]] std::span<const std::string_view> cells() const { return is_plain() ? ahead_.row().cells : cells_; }
  // If so, it has no # anywhere. Only a walk that reads ahead can tell.
  [[nodiscard]] bool is_plain() const { return !ahead_.row().cells.empty(); }
  // NaN unless reading ahead has found this cell to be a number, with no comma.
  [[nodiscard]] double known_number(std::size_t cell) const {
    return cell < ahead_.row().numbers.size() ? ahead_.row().numbers[cell] : NAN;
  }
  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] char delimiter() const { return delimiter_; }

 private:
  [[nodiscard]] bool at_line_end() const { return at_ == text_.size() || text_[at_] == '\n' || text_[at_] == '\r'; }
  [[nodiscard]] bool at_delimiter() const;
  [[nodiscard]] bool at_spreadsheet_error() const;
  void skip_padding();
  std::string_view read_cell();
  std::optional<std::string_view> read_quoted_cell();

  std::string_view text_;
  char delimiter_;
  bool reads_comments_;
  std::size_t at_ = 0;
  std::size_t line_ = 0;
  std::size_t lines_ended_ = 0;
  std::vector<std::string_view> cells_;
  bool reads_ahead_ = false;
  PlainRows ahead_{text_, delimiter_};
};

}  // namespace sim::io
