#include "io/records.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/files.hpp"

namespace sim::io {
namespace {

constexpr std::string_view no_break_space = "\u00A0";

std::string_view trim(std::string_view text) {
  while (true) {
    if (text.starts_with(' ') || text.starts_with('\t')) {
      text.remove_prefix(1);
    } else if (text.ends_with(' ') || text.ends_with('\t')) {
      text.remove_suffix(1);
    } else if (text.starts_with(no_break_space)) {
      text.remove_prefix(no_break_space.size());
    } else if (text.ends_with(no_break_space)) {
      text.remove_suffix(no_break_space.size());
    } else {
      return text;
    }
  }
}

}  // namespace

MappedText::MappedText(const std::filesystem::path& path) {
  if (!std::filesystem::is_regular_file(path)) throw InputError(path.string() + " is not a file");
  const std::size_t size = std::filesystem::file_size(path);
  if (size == 0) throw InputError(path.string() + " is empty");
  void* memory = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, File(path, O_RDONLY).descriptor(), 0);
  if (memory == MAP_FAILED) throw_system_error("cannot read " + path.string());
  mapping_ = Buffer(memory, size, [size](void* mapped) { ::munmap(mapped, size); });
  text_ = {mapping_.data<char>(), size};

  constexpr std::string_view byte_order_mark = "\uFEFF";
  if (text_.starts_with(byte_order_mark)) text_.remove_prefix(byte_order_mark.size());
  if (text_.substr(0, 256).contains('\0'))
    throw InputError(path.string() + " is not UTF-8 text. Save it as CSV in UTF-8.");
}

bool Records::next() {
  cells_.clear();
  ahead_.leave_row();
  while (cells_.empty() && at_ < text_.size()) {
    line_ = lines_ended_ + 1;
    if (reads_ahead_ && ahead_.go_to(at_)) {
      at_ = ahead_.row().end;
      ++lines_ended_;
      return true;
    }
    skip_padding();
    if (!at_line_end() && text_[at_] == '#' && !at_spreadsheet_error()) {
      do ++at_;
      while (!reads_comments_ && !at_line_end());
    }
    while (!at_line_end()) {
      cells_.push_back(read_cell());
      if (!at_line_end()) ++at_;
    }
    if (at_ < text_.size()) at_ += text_.substr(at_, 2) == "\r\n" ? 2 : 1;
    ++lines_ended_;
    while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
  }
  return !cells_.empty();
}

bool Records::at_delimiter() const { return text_[at_] == delimiter_ || (delimiter_ == ' ' && text_[at_] == '\t'); }

// Such as #N/A, #DIV/0! or #NAME?, in any language. Taken for a comment, it would lose its row without a word.
bool Records::at_spreadsheet_error() const {
  const std::size_t end = text_.find_first_of(std::string{delimiter_, '\r', '\n'}, at_);
  const std::string_view cell = text_.substr(at_, end - at_);
  if (delimiter_ == ' ' || cell.find_first_of(" abcdefghijklmnopqrstuvwxyz") != std::string_view::npos) return false;
  return cell == "#N/A" || cell == "#NV" || cell.ends_with('!') || cell.ends_with('?');
}

void Records::skip_padding() {
  while (at_ < text_.size() && (text_[at_] == ' ' || (text_[at_] == '\t' && delimiter_ != '\t'))) ++at_;
}

std::string_view Records::read_cell() {
  skip_padding();
  if (const std::optional<std::string_view> quoted = read_quoted_cell()) return trim(*quoted);
  const std::size_t start = at_;
  while (!at_line_end() && !at_delimiter()) ++at_;
  return trim(text_.substr(start, at_ - start));
}

std::optional<std::string_view> Records::read_quoted_cell() {
  if (at_line_end() || text_[at_] != '"') return std::nullopt;
  const std::size_t opening = at_;
  std::size_t closing = text_.find('"', opening + 1);
  while (closing != std::string_view::npos && text_.substr(closing, 2) == "\"\"")
    closing = text_.find('"', closing + 2);
  if (closing == std::string_view::npos) return std::nullopt;

  at_ = closing + 1;
  if (delimiter_ != ' ') skip_padding();
  if (!at_line_end() && !at_delimiter()) {
    at_ = opening;
    return std::nullopt;
  }
  const std::string_view cell = text_.substr(opening + 1, closing - opening - 1);
  lines_ended_ += std::ranges::count(cell, '\n');
  return cell;
}

std::string unescape(std::string_view cell) {
  std::string text(cell);
  for (std::size_t at = 0; (at = text.find("\"\"", at)) != std::string::npos; ++at) text.erase(at, 1);
  return text;
}

std::optional<double> parse_number(std::string_view text) {
  if (const std::optional<double> plain = parse_plain_number(text)) return plain;
  constexpr std::string_view typographic_minus = "\u2212";
  std::string respelt(text);
  if (text.starts_with('+') && !text.starts_with("+-")) respelt.erase(0, 1);
  if (text.starts_with(typographic_minus)) respelt.replace(0, typographic_minus.size(), "-");
  for (char& c : respelt) {
    if (c == ',') c = '.';
    if (c == 'd' || c == 'D') c = 'e';
  }
  return parse_plain_number(respelt);
}

}  // namespace sim::io
