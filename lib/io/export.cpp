#include "io/export.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/records.hpp"

namespace sim::io {

Places find_in_ranges(const std::vector<double>& values, const std::vector<std::string>& ranges, const char* flag,
                      double slack) {
  std::vector<bool> is_found(values.size(), ranges.empty());
  for (const std::string& range : ranges) {
    const std::size_t dots = range.find("..");
    const auto from = parse_number(range.substr(0, dots));
    const auto to = dots == std::string::npos ? from : parse_number(range.substr(dots + 2));
    if (!from || !to) throw InputError(fmt::format("{} {}: expected a number, or a range such as 2..5", flag, range));
    bool matches = false;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i] >= *from - slack && values[i] <= *to + slack) is_found[i] = matches = true;
    }
    if (matches) continue;
    const double nearest = *std::ranges::min_element(values, {}, [&](double value) { return std::abs(value - *from); });
    throw InputError(fmt::format("{} {}: the run has none there. The nearest is {}.", flag, range, nearest));
  }
  Places places;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (is_found[i]) places.push_back(i);
  }
  return places;
}

Places select_frames(const std::vector<double>& times, const std::string& wanted) {
  if (times.empty()) throw InputError("the run has no snapshot yet");
  if (equal_ignoring_case(wanted, "last")) return {times.size() - 1};
  if (equal_ignoring_case(wanted, "all")) return find_in_ranges(times, {}, "");
  return find_in_ranges(times, {wanted}, "--time", 1e-12 * times.back());
}

std::vector<std::string> component_names(const std::string& field, std::size_t components) {
  return components == 1 ? std::vector{field} : std::vector{field + "_x", field + "_y", field + "_z"};
}

void append_numbers(std::string& text, char separator, std::span<const double> values) {
  for (const double value : values) append_number(text += separator, value);
}

void TextSink::print_rows(std::size_t count, const RowWriter& write) {
  constexpr std::size_t at_once = 1 << 16;
  flush();
  for (std::size_t first = 0; first < count; first += at_once) {
    const auto shifted = [&](std::string& text, std::size_t row) { write(text, first + row); };
    for (const std::string& part : make_rows(static_cast<std::int64_t>(std::min(at_once, count - first)), 512, shifted))
      write_(part);
  }
}

}  // namespace sim::io
