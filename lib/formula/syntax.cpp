#include "formula/syntax.hpp"

#include "formula/parser.hpp"

namespace sim::formula {

std::vector<std::size_t> parsing::source_offsets(std::string_view text, const Position& start) {
  std::vector<std::size_t> offsets(text.size() + 1, start.offset);
  if (!start.source) return offsets;
  const std::string& source = start.source->text;
  const auto next_is = [&](std::size_t place, std::string_view any) {
    return place < source.size() && any.contains(source[place]);
  };
  std::size_t at = start.offset;
  if (next_is(at, "&")) at = source.find_first_not_of(' ', source.find_first_of(" \n", at));
  if (next_is(at, "|>")) at = source.find('\n', at);
  for (std::size_t i = 0; i <= text.size(); ++i) {
    const bool is_visible = i < text.size() && !is_space(text[i]);
    while (is_visible && at < source.size() && source[at] != text[i]) at += source[at] == '\\' ? 2 : 1;
    offsets[i] = std::min(at, source.size());
    if (is_visible && at < source.size()) ++at;
  }
  return offsets;
}

Syntax parse(std::string_view text, const Position& start) { return parsing::Parser(text, start).parse_all(); }

bool is_name(std::string_view text) {
  return !text.empty() && parsing::starts_name(text[0]) && std::ranges::all_of(text, parsing::continues_name) &&
         !parsing::is_keyword(text);
}

}  // namespace sim::formula
