#pragma once

#include <fmt/core.h>

#include <cmath>

#include "core/error.hpp"
#include "io/records.hpp"

namespace sim::particles {

// Lines of words, each with an optional comment after a #. Every failure names the file and the line.
class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path) : path_(path), mapped_(path), records_(mapped_.text(), ' ') {
    records_.read_ahead();
  }

  // Moves to the next line that is not blank and does not start with a #.
  bool next_line() {
    words_.clear();
    comment_.clear();
    if (!records_.next()) return false;
    if (records_.is_plain()) return true;
    bool in_comment = false;
    for (const std::string_view cell : records_.cells()) {
      const std::size_t hash = in_comment ? 0 : cell.find('#');
      if (hash > 0) words_.push_back(cell.substr(0, hash));
      if (hash == std::string_view::npos) continue;
      if (const std::string_view rest = cell.substr(in_comment ? 0 : hash + 1); !rest.empty()) comment_.push_back(rest);
      in_comment = true;
    }
    return true;
  }

  bool next_words() {
    while (next_line() && words().empty()) {
    }
    return !words().empty();
  }

  [[nodiscard]] std::span<const std::string_view> words() const {
    return records_.is_plain() ? records_.cells() : words_;
  }
  [[nodiscard]] const std::vector<std::string_view>& comment() const { return comment_; }
  [[nodiscard]] std::size_t line() const { return records_.line(); }
  [[nodiscard]] std::string_view text() const { return mapped_.text(); }

  // The most that the file has room for, whatever its header says, of lines with a position.
  [[nodiscard]] std::size_t room_for(std::size_t lines) const { return std::min(lines, text().size() / 6); }

  [[nodiscard]] bool starts_with_number() const {
    return !std::isnan(records_.known_number(0)) || (!words().empty() && io::parse_number(words()[0]));
  }

  [[nodiscard]] double number(std::size_t word) const {
    const double known = records_.known_number(word);
    return std::isnan(known) ? parse(word) : known;
  }

  // The bounds must be those of an int, or narrower.
  [[nodiscard]] int whole(std::size_t word, double least, double most, std::string_view what) const {
    const double value = number(word);
    if (value < least || value > most || value != static_cast<int>(value))
      fail(fmt::format("the {} is {}, but must be a whole number from {} to {}", what, value, least, most));
    return static_cast<int>(value);
  }

  [[noreturn]] void fail(const std::string& message) const {
    throw InputError(fmt::format("{}:{}: {}", path_.string(), std::max<std::size_t>(line(), 1), message));
  }

 private:
  [[nodiscard]] double parse(std::size_t word) const {
    if (word >= words().size()) fail(fmt::format("this line ends after {} values, and needs more", words().size()));
    const std::optional<double> value = io::parse_number(words()[word]);
    if (!value) fail(fmt::format("'{}' should be a number", words()[word].substr(0, 40)));
    return *value;
  }

  std::filesystem::path path_;
  io::MappedText mapped_;
  io::Records records_;
  std::vector<std::string_view> words_;
  std::vector<std::string_view> comment_;
};

}  // namespace sim::particles
