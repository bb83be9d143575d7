#pragma once

#include <fmt/core.h>

#include <cmath>

#include "core/error.hpp"
#include "io/records.hpp"

namespace sim::particles {

// Lines of words, each with an optional comment after a #. Every failure names the file and the line.
class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path)
      : path_(path), mapped_(path), records_(mapped_.text(), ' ', true) {}

  // Moves to the next line that holds anything, even just a comment.
  bool next_line() {
    words_.clear();
    comment_.clear();
    if (!records_.next()) return false;
    const std::vector<std::string_view>& cells = records_.cells();
    if (std::string_view(cells.front().begin(), cells.back().end()).find('#') == std::string_view::npos) {
      words_ = cells;
      return true;
    }
    bool in_comment = false;
    for (const std::string_view cell : cells) {
      const std::size_t hash = in_comment ? 0 : cell.find('#');
      if (hash > 0) words_.push_back(cell.substr(0, hash));
      if (hash == std::string_view::npos) continue;
      if (const std::string_view rest = cell.substr(in_comment ? 0 : hash + 1); !rest.empty()) comment_.push_back(rest);
      in_comment = true;
    }
    return true;
  }

  bool next_words() {
    while (next_line() && words_.empty()) {
    }
    return !words_.empty();
  }

  [[nodiscard]] const std::vector<std::string_view>& words() const { return words_; }
  [[nodiscard]] const std::vector<std::string_view>& comment() const { return comment_; }
  [[nodiscard]] std::size_t line() const { return records_.line(); }
  [[nodiscard]] std::string_view text() const { return mapped_.text(); }

  [[nodiscard]] double number(std::size_t word) const {
    if (word >= words_.size()) fail(fmt::format("this line ends after {} values, and needs more", words_.size()));
    const std::optional<double> value = io::parse_number(words_[word]);
    if (!value) fail(fmt::format("'{}' should be a number", words_[word].substr(0, 40)));
    return *value;
  }

  [[nodiscard]] int whole(std::size_t word, double least, double most, std::string_view what) const {
    const double value = number(word);
    if (value != std::floor(value) || value < least || value > most)
      fail(fmt::format("the {} is {}, but must be a whole number from {} to {}", what, value, least, most));
    return static_cast<int>(value);
  }

  [[noreturn]] void fail(const std::string& message) const {
    throw InputError(fmt::format("{}:{}: {}", path_.string(), std::max<std::size_t>(line(), 1), message));
  }

 private:
  std::filesystem::path path_;
  io::MappedText mapped_;
  io::Records records_;
  std::vector<std::string_view> words_;
  std::vector<std::string_view> comment_;
};

}  // namespace sim::particles
