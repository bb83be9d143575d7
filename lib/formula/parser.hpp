#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "formula/syntax.hpp"

namespace sim::formula::parsing {

inline bool is_space(char c) { return std::isspace(static_cast<unsigned char>(c)) != 0; }
inline bool is_digit(char c) { return std::isdigit(static_cast<unsigned char>(c)) != 0; }

// The bytes that start UTF-8's accented Latin, Greek and Cyrillic letters. Dashes and other symbols are not letters.
inline bool starts_name(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalpha(byte) != 0 || c == '_' || (byte >= 0xC3 && byte <= 0xD3);
}

inline bool continues_name(char c) { return starts_name(c) || is_digit(c) || (c & 0xC0) == 0x80; }

inline bool is_keyword(std::string_view word) {
  constexpr std::array<std::string_view, 5> keywords{"and", "or", "not", "over", "where"};
  return std::ranges::contains(keywords, word);
}

struct Operator {
  std::string_view symbol;
  int precedence;
};

constexpr int not_precedence = 3;
constexpr int comparison_precedence = 4;
constexpr int sign_precedence = 7;
// A symbol comes before any that it starts with.
constexpr std::array<Operator, 15> binary_operators{{{"or", 1},
                                                     {"and", 2},
                                                     {"<=", 4},
                                                     {">=", 4},
                                                     {"==", 4},
                                                     {"!=", 4},
                                                     {"<", 4},
                                                     {">", 4},
                                                     {"+", 5},
                                                     {"-", 5},
                                                     {"**", 8},
                                                     {"*", 6},
                                                     {"/", 6},
                                                     {"%", 6},
                                                     {"^", 8}}};

// For each byte of a YAML scalar and for its end, the place in the source. The two differ by indentation and escapes.
std::vector<std::size_t> source_offsets(std::string_view text, const Position& start);

// Reads a formula. StatementParser adds what a kernel's code has.
class Parser {
 public:
  Parser(std::string_view text, Position start, bool is_code = false)
      : text_(text), start_(std::move(start)), is_code_(is_code) {
    if (text.size() > longest_formula) {
      throw InputError(start_, fmt::format("{} may have at most {} characters", is_code ? "a kernel" : "a formula",
                                           longest_formula));
    }
    offsets_ = source_offsets(text, start_);
  }

  Syntax parse_all() {
    Syntax formula = expression(0);
    if (!rest().empty()) fail(explain_leftover());
    return formula;
  }

 protected:
  Syntax expression(int weakest) {
    if (++nesting_ > deepest_nesting) fail(fmt::format("a formula may be nested at most {} deep", deepest_nesting));
    Syntax left = operand();
    bool compared = false;
    for (const Operator* op = next_operator(); op != nullptr && op->precedence >= weakest; op = next_operator()) {
      const bool compares = op->precedence == comparison_precedence;
      if (compares && compared) fail("comparisons cannot be chained; write 'a < b and b < c'");
      compared = compares;
      const bool is_power = op->precedence > sign_precedence;
      Syntax node = make(Syntax::Kind::call, is_power ? "^" : op->symbol);
      skip(op->symbol.size());
      attach(node, std::move(left));
      attach(node, expression(is_power ? sign_precedence : op->precedence + 1));
      left = std::move(node);
    }
    --nesting_;
    return left;
  }

  Syntax operand() {
    if (accept("+")) return expression(sign_precedence);
    if (accept("-")) return unary("negate", sign_precedence);
    if (accept("not")) return unary("not", not_precedence);
    if (accept("(")) {
      Syntax inner = expression(0);
      close_parenthesis();
      return inner;
    }
    if (!rest().empty() && (is_digit(rest()[0]) || rest()[0] == '.')) return number();
    Syntax node = name();
    if (!accept("(")) return node;
    read_arguments(node);
    if (!is_code_ || looks_at("..") || !accept(".")) return node;
    Syntax member = make(Syntax::Kind::call, ".");
    attach(member, std::move(node));
    attach(member, name());
    return member;
  }

  Syntax unary(std::string_view function, int precedence) {
    Syntax node = make(Syntax::Kind::call, function);
    attach(node, expression(precedence));
    return node;
  }

  Syntax number() {
    Syntax node = make(Syntax::Kind::number, "");
    const std::string_view digits = before_range(rest());
    const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), node.number);
    if (failure != std::errc{}) fail("this is not a number that double precision can hold");
    skip(end - digits.data());
    return node;
  }

  Syntax name() {
    const std::string_view word = next_word();
    if (rest().empty()) fail("the formula ends where a number or a name should follow");
    if (is_code_ && rest()[0] == '/') fail("unexpected '/'; start a comment with '#', and round down with floor(a/b)");
    if (word.empty() || is_keyword(word)) fail(fmt::format("expected a number or a name, not '{}'", next_token()));
    Syntax node = make(Syntax::Kind::name, word);
    skip(word.size());
    return node;
  }

  void read_arguments(Syntax& call) {
    call.kind = Syntax::Kind::call;
    if (call.name == "count") {
      attach(call, Syntax{.position = call.position, .number = 1});
      return read_set(call);
    }
    if (accept(")")) return;
    attach(call, expression(0));
    if (accept("over")) return read_set(call);
    while (accept(",")) attach(call, expression(0));
    close_parenthesis();
  }

  void read_set(Syntax& reduction) {
    reduction.kind = Syntax::Kind::reduction;
    // A LAMMPS file's types and kinds are named by numbers.
    const std::string_view digits = rest().substr(0, rest().find_first_not_of("0123456789"));
    attach(reduction, digits.empty() ? name() : make(Syntax::Kind::name, digits));
    skip(digits.size());
    if (accept("where")) attach(reduction, expression(0));
    if (reduction.name == "count" && (next_operator() != nullptr || looks_at("over")))
      fail("count takes a set and then any condition, as in count(cells where ux < 0)");
    close_parenthesis();
  }

  void close_parenthesis() {
    if (!accept(")")) fail(rest().empty() ? "a ')' is missing" : explain_leftover());
  }

  std::string explain_leftover() {
    const char next = rest()[0];
    if (next == ',') return "unexpected ','; write decimals with a point and no separators, and lists as [a, b]";
    if (next == ')') return "this ')' has no '('";
    if (next == '=') return "unexpected '='; compare with '=='";
    if (next == '&' || next == '|') return "join conditions with 'and' and 'or'";
    const bool lacks_operator = !is_keyword(next_word()) && (starts_name(next) || is_digit(next) || next == '(');
    return fmt::format("unexpected '{}'{}", next_token(),
                       lacks_operator ? "; write '*' to multiply, and leave out units" : "");
  }

  const Operator* next_operator() {
    const auto* found = std::ranges::find_if(binary_operators, [&](const Operator& op) { return looks_at(op.symbol); });
    return found == binary_operators.end() ? nullptr : found;
  }

  std::string_view rest() {
    for (; cursor_ < text_.size(); ++cursor_) {
      if (is_code_ && text_[cursor_] == '#') {
        skip_comment();
      } else if (text_[cursor_] == '\n') {
        line_begins_ = cursor_;
      } else if (!is_space(text_[cursor_])) {
        break;
      }
    }
    return text_.substr(cursor_);
  }

  // Dots join the parts of one name, as in lattice.mass.
  std::string_view next_word() {
    const std::string_view text = rest();
    if (text.empty() || !starts_name(text[0])) return {};
    return before_range(
        {text.begin(), std::ranges::find_if_not(text, [](char c) { return continues_name(c) || c == '.'; })});
  }

  [[nodiscard]] std::string_view before_range(std::string_view text) const {
    return is_code_ ? text.substr(0, text.find("..")) : text;
  }

  std::string_view next_token() {
    return next_word().empty() ? rest().substr(0, rest().find_first_of(" \n")) : next_word();
  }

  bool looks_at(std::string_view token) {
    return starts_name(token[0]) ? next_word() == token : rest().starts_with(token);
  }

  bool accept(std::string_view token) {
    if (!looks_at(token)) return false;
    skip(token.size());
    return true;
  }

  void skip(std::size_t length) { token_ends_ = cursor_ += length; }
  bool starts_line() { return rest().empty() || line_begins_ >= token_ends_; }

  [[nodiscard]] Position here() const { return {start_.source, offsets_[cursor_]}; }

  [[nodiscard]] Syntax make(Syntax::Kind kind, std::string_view name) const {
    return {.kind = kind, .position = here(), .name = std::string(name)};
  }

  void attach(Syntax& parent, Syntax argument) const {
    parent.depth = std::max(parent.depth, argument.depth + 1);
    if (parent.depth > deepest_tree) fail(fmt::format("a formula may chain at most {} operations", deepest_tree));
    parent.arguments.push_back(std::move(argument));
  }

  [[noreturn]] void fail(const std::string& message) const { throw InputError(here(), message); }

 private:
  void skip_comment() {
    const std::size_t last = std::min(text_.find('\n', cursor_), text_.size()) - 1;
    const std::string_view source = start_.source ? std::string_view(start_.source->text) : "";
    const bool is_folded = start_.offset < source.size() && source[start_.offset] == '>';
    if (is_folded && source.find('\n', offsets_[cursor_]) < offsets_[last])
      fail("'>' joins lines, so this comment would swallow the next one; write 'code: |'");
    cursor_ = last;
  }

  std::string_view text_;
  Position start_;
  bool is_code_;
  std::vector<std::size_t> offsets_;
  std::size_t cursor_ = 0;
  std::size_t token_ends_ = 0;   // of the last that was taken
  std::size_t line_begins_ = 0;  // the last line break that was passed
  int nesting_ = 0;
};

}  // namespace sim::formula::parsing
