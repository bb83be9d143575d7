#include "io/plain_rows.hpp"

#include <omp.h>

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "core/threads.hpp"

namespace sim::io {
namespace {

// Small enough that what is made of it stays in a core's cache.
constexpr std::size_t stretch_bytes = 1 << 17;
constexpr double no_number = std::numeric_limits<double>::quiet_NaN();

struct Scanned {
  const char* end;
  double value;
};

// The number that a text starts with. One of few digits and no exponent is a quotient of two exact doubles, which is
// correctly rounded and several times sooner found.
[[gnu::always_inline]] inline Scanned scan_number(const char* start, const char* limit) {
  static constexpr std::array<double, 16> powers{1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  const bool is_negative = start != limit && *start == '-';
  const char* at = start + static_cast<int>(is_negative);
  UInt64 digits = 0;
  const auto take_digits = [&] {
    const char* first = at;
    for (; at != limit && *at >= '0' && *at <= '9'; ++at) digits = 10 * digits + (*at - '0');
    return static_cast<std::size_t>(at - first);
  };
  const std::size_t whole = take_digits();
  std::size_t decimals = 0;
  if (at != limit && *at == '.') {
    ++at;
    decimals = take_digits();
  }
  if (whole > 0 && whole + decimals < powers.size() && (at == limit || (*at != 'e' && *at != 'E')))
    return {at, std::copysign(static_cast<double>(static_cast<Int64>(digits)) / powers[decimals],
                              0.5 - static_cast<int>(is_negative))};
  double value = 0;
  const auto [end, error] = std::from_chars(start, limit, value);
  return error == std::errc() && std::isfinite(value) ? Scanned{end, value} : Scanned{start, no_number};
}

}  // namespace

bool PlainRows::go_to(std::size_t start) {
  if (start >= read_to_) read_from(start);
  for (; stretch_ < stretches_.size(); ++stretch_, line_ = 0) {
    const Stretch& stretch = stretches_[stretch_];
    for (; line_ < stretch.lines.size(); ++line_) {
      const Line& line = stretch.lines[line_];
      if (line.start > start) return false;
      if (line.start < start) continue;
      row_ = {std::span(stretch.cells).subspan(line.first_cell, line.cells),
              std::span(stretch.numbers).subspan(line.first_cell, line.cells), line.end};
      return line.cells > 0;
    }
  }
  return false;
}

void PlainRows::read_from(std::size_t start) {
  std::vector bounds{start};
  while (std::ssize(bounds) <= omp_get_max_threads() && bounds.back() < text_.size())
    bounds.push_back(std::min(text_.find('\n', bounds.back() + stretch_bytes), text_.size() - 1) + 1);
  stretches_.resize(bounds.size() - 1);
  for_each_in_parallel(
      std::ssize(stretches_), [&](Int64 i) { read_stretch(stretches_[i], bounds[i], bounds[i + 1]); }, 2);
  read_to_ = bounds.back();
  stretch_ = line_ = 0;
}

void PlainRows::read_stretch(Stretch& stretch, std::size_t start, std::size_t end) const {
  stretch.lines.clear();
  stretch.cells.clear();
  stretch.numbers.clear();
  const std::string_view ended = text_.substr(0, start + (text_.substr(start, end - start).rfind('\n') + 1));
  while (start < ended.size()) {
    const std::size_t first_cell = stretch.cells.size();
    std::size_t stop = read_line(stretch, &ended[start]) - ended.data();
    if (ended[stop] == '\r') ++stop;
    if (ended[stop] == '\n') stretch.lines.push_back({start, stop + 1, first_cell, stretch.cells.size() - first_cell});
    start = (ended[stop] == '\n' ? stop : ended.find('\n', stop)) + 1;
  }
}

const char* PlainRows::read_line(Stretch& stretch, const char* at) const {
  const char delimiter = delimiter_;
  const auto is_in_word = [=](char c) { return static_cast<signed char>(c) > '#' && c != delimiter; };
  const auto skip_padding = [&] {
    while (*at == ' ' || (*at == '\t' && delimiter != '\t')) ++at;
  };
  for (skip_padding(); is_in_word(*at); skip_padding()) {
    const char* start = at;
    auto [end, value] = scan_number(start, text_.end());
    for (at = end; is_in_word(*at); ++at) value = no_number;
    stretch.cells.emplace_back(start, at);
    stretch.numbers.push_back(value);
    if (delimiter == ' ') continue;
    skip_padding();
    if (*at != delimiter) break;
    ++at;
  }
  return at;
}

std::optional<double> parse_plain_number(std::string_view text) {
  const auto [end, value] = scan_number(text.begin(), text.end());
  return end == text.end() && !std::isnan(value) ? std::optional(value) : std::nullopt;
}

}  // namespace sim::io
