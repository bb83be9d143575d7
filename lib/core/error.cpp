#include "core/error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace sim {
namespace {

std::size_t count_characters(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xC0) != 0x80; });
}

std::string locate(const Position& position, const std::string& message) {
  if (!position.source) return message;
  if (!position.source->is_file) return fmt::format("{}: {}", position.source->name, message);

  constexpr std::size_t longest_line_shown = 240;
  const std::string_view line = position.line_text();
  const std::size_t column = count_characters(line.substr(0, position.offset - position.line_start()));
  std::string text = fmt::format("{}:{}:{}: {}", position.source->name, position.line(), column + 1, message);
  if (!line.empty() && line.size() <= longest_line_shown)
    text += fmt::format("\n  {}\n  {:>{}}", line, '^', column + 1);
  return text;
}

}  // namespace

int Position::line() const {
  return 1 + static_cast<int>(std::ranges::count(std::string_view(source->text).substr(0, offset), '\n'));
}

std::size_t Position::line_start() const { return std::string_view(source->text).substr(0, offset).rfind('\n') + 1; }

std::string_view Position::line_text() const {
  const std::string_view rest = std::string_view(source->text).substr(line_start());
  return rest.substr(0, rest.find_first_of("\r\n"));
}

InputError::InputError(const Position& position, const std::string& message) : InputError(locate(position, message)) {}

void throw_system_error(const std::string& action) {
  throw RunError(action + ": " + std::generic_category().message(errno));
}

}  // namespace sim
