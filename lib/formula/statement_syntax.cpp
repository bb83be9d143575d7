#include "formula/statement_syntax.hpp"

#include "formula/parser.hpp"

namespace sim::formula {
namespace {

using Form = StatementSyntax::Kind;

class StatementParser : parsing::Parser {
 public:
  StatementParser(std::string_view text, const Position& start) : Parser(text, start, true) {}

  std::vector<StatementSyntax> parse_code() {
    std::vector<StatementSyntax> all = statements();
    if (!rest().empty()) fail("this '}' has no '{'");
    return all;
  }

 private:
  std::vector<StatementSyntax> statements() {
    std::vector<StatementSyntax> all;
    while (!rest().empty() && !looks_at("}")) {
      if (accept(";")) continue;
      all.push_back(statement());
      const bool is_closed = all.back().kind == Form::branch || all.back().kind == Form::loop;
      if (is_closed || starts_line() || looks_at(";") || looks_at("}")) continue;
      fail(explain_leftover() + ". A statement ends with its line, or with ';'");
    }
    return all;
  }

  StatementSyntax statement() {
    if (accept("if")) return branch();
    if (accept("for")) return loop();
    if (looks_at("else")) fail("this 'else' has no 'if'");
    if (looks_at("while")) fail("there is no 'while', since a loop must have a bound; write 'for i in 0..n { }'");
    if (!accept("let")) return assignment_or_call();
    StatementSyntax let{Form::let, new_name()};
    if (looks_at("==") || !accept("=")) fail("expected '=' and a value");
    let.values = {expression(0)};
    return let;
  }

  StatementSyntax assignment_or_call() {
    if (next_word().empty() && !looks_at("/"))
      fail(fmt::format("expected a statement, such as 'q = 0', not '{}'", next_token()));
    StatementSyntax statement{Form::assign, operand()};
    const Syntax& subject = statement.subject;
    if (subject.kind != Syntax::Kind::name && subject.name != ".") return {Form::call, subject};
    if (subject.name == ".")
      throw InputError(subject.arguments[0].position, "other elements are read-only: a kernel assigns only to its own");
    for (const std::string symbol : {"+", "-", "*", "/", "%", "^"}) {
      Syntax value = make(Syntax::Kind::call, symbol);
      if (!accept(symbol + "=")) continue;
      attach(value, subject);
      attach(value, expression(0));
      statement.values = {value};
      return statement;
    }
    if (looks_at("==") || !accept("="))
      throw InputError(subject.position, fmt::format("expected '=' and a value after '{}'", subject.name));
    statement.values = {expression(0)};
    return statement;
  }

  StatementSyntax branch() {
    StatementSyntax statement{Form::branch, expression(0)};
    statement.body = block();
    if (!accept("else")) return statement;
    enter();
    statement.otherwise = accept("if") ? std::vector{branch()} : block();
    --depth_;
    return statement;
  }

  StatementSyntax loop() {
    StatementSyntax statement{Form::loop, new_name()};
    if (!accept("in")) fail("expected 'in', as in 'for i in 0..n { }'");
    statement.values = {expression(0)};
    if (accept("..")) {
      if (looks_at("{")) fail("this loop has no bound; give it an end, as in 0..n");
      statement.values.push_back(expression(0));
    }
    statement.body = block();
    return statement;
  }

  std::vector<StatementSyntax> block() {
    if (!looks_at("{")) fail(looks_at("=") ? explain_leftover() : "expected a '{'");
    const Position opening = here();
    enter();
    accept("{");
    std::vector<StatementSyntax> inner = statements();
    if (!accept("}")) throw InputError(opening, "this '{' is never closed");
    --depth_;
    return inner;
  }

  void enter() {
    if (++depth_ > deepest_nesting) fail(fmt::format("blocks may be nested at most {} deep", deepest_nesting));
  }

  Syntax new_name() {
    constexpr std::array<std::string_view, 6> reserved{"let", "if", "else", "for", "in", "while"};
    if (!is_name(next_word()) || std::ranges::contains(reserved, next_word()))
      fail("expected a new name, of letters, digits and '_'");
    return name();
  }

  int depth_ = 0;
};

void add_assigned(const std::vector<StatementSyntax>& statements, std::vector<Syntax>& names) {
  for (const StatementSyntax& statement : statements) {
    const bool stops = statement.kind == Form::call && statement.subject.name == "stop";
    const std::string name = statement.subject.name + (stops ? "()" : "");
    if ((stops || statement.kind == Form::assign) && !std::ranges::contains(names, name, &Syntax::name))
      names.push_back({.position = statement.subject.position, .name = name});
    add_assigned(statement.body, names);
    add_assigned(statement.otherwise, names);
  }
}

}  // namespace

std::vector<StatementSyntax> parse_statements(std::string_view text, const Position& start) {
  return StatementParser(text, start).parse_code();
}

std::vector<Syntax> assigned_names(const std::vector<StatementSyntax>& statements) {
  std::vector<Syntax> names;
  add_assigned(statements, names);
  return names;
}

}  // namespace sim::formula
