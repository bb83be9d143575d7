#include "formula/syntax.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

namespace sim::formula {
namespace {

bool is_digit(char c) { return std::isdigit(static_cast<unsigned char>(c)) != 0; }

// The bytes that start UTF-8's accented Latin, Greek and Cyrillic letters. Dashes and other symbols are not letters.
bool starts_name(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalpha(byte) != 0 || c == '_' || (byte >= 0xC3 && byte <= 0xD3);
}

bool continues_name(char c) { return starts_name(c) || is_digit(c) || (c & 0xC0) == 0x80; }

bool is_keyword(std::string_view word) {
  constexpr std::array<std::string_view, 5> keywords{"and", "or", "not", "over", "where"};
  return std::ranges::find(keywords, word) != keywords.end();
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

class Parser {
 public:
  Parser(std::string_view text, Position start) : text_(text), start_(std::move(start)) {}

  Syntax parse_all() {
    if (text_.size() > longest_formula) fail(fmt::format("a formula may have at most {} characters", longest_formula));
    Syntax formula = expression(0);
    if (!rest().empty()) fail(explain_leftover());
    return formula;
  }

 private:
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
      cursor_ += op->symbol.size();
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
    if (accept("(")) read_arguments(node);
    return node;
  }

  Syntax unary(std::string_view function, int precedence) {
    Syntax node = make(Syntax::Kind::call, function);
    attach(node, expression(precedence));
    return node;
  }

  Syntax number() {
    Syntax node = make(Syntax::Kind::number, "");
    const std::string_view digits = rest();
    const auto [end, failure] = std::from_chars(digits.data(), digits.data() + digits.size(), node.number);
    if (failure != std::errc{}) fail("this is not a number that double precision can hold");
    cursor_ += end - digits.data();
    return node;
  }

  Syntax name() {
    const std::string_view word = next_word();
    if (rest().empty()) fail("the formula ends where a number or a name should follow");
    if (word.empty() || is_keyword(word)) fail(fmt::format("expected a number or a name, not '{}'", next_token()));
    Syntax node = make(Syntax::Kind::name, word);
    cursor_ += word.size();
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
    attach(reduction, name());
    if (accept("where")) attach(reduction, expression(0));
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
    while (cursor_ < text_.size() && std::isspace(static_cast<unsigned char>(text_[cursor_])) != 0) ++cursor_;
    return text_.substr(cursor_);
  }

  // Dots join the parts of one name, as in lattice.mass.
  std::string_view next_word() {
    const std::string_view text = rest();
    if (text.empty() || !starts_name(text[0])) return {};
    return {text.begin(), std::ranges::find_if_not(text, [](char c) { return continues_name(c) || c == '.'; })};
  }

  std::string_view next_token() { return next_word().empty() ? rest().substr(0, rest().find(' ')) : next_word(); }

  bool looks_at(std::string_view token) {
    return starts_name(token[0]) ? next_word() == token : rest().starts_with(token);
  }

  bool accept(std::string_view token) {
    if (!looks_at(token)) return false;
    cursor_ += token.size();
    return true;
  }

  [[nodiscard]] Position here() const { return {start_.source, start_.offset + cursor_}; }

  [[nodiscard]] Syntax make(Syntax::Kind kind, std::string_view name) const {
    return {.kind = kind, .position = here(), .name = std::string(name)};
  }

  void attach(Syntax& parent, Syntax argument) const {
    parent.depth = std::max(parent.depth, argument.depth + 1);
    if (parent.depth > deepest_tree) fail(fmt::format("a formula may chain at most {} operations", deepest_tree));
    parent.arguments.push_back(std::move(argument));
  }

  [[noreturn]] void fail(const std::string& message) const { throw InputError(here(), message); }

  std::string_view text_;
  Position start_;
  std::size_t cursor_ = 0;
  int nesting_ = 0;
};

}  // namespace

Syntax parse(std::string_view text, const Position& start) { return Parser(text, start).parse_all(); }

bool is_name(std::string_view text) {
  return !text.empty() && starts_name(text[0]) && std::ranges::all_of(text, continues_name) && !is_keyword(text);
}

}  // namespace sim::formula
