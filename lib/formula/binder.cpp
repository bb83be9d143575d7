#include "formula/binder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/text.hpp"

namespace sim::formula {
namespace {

using Arguments = std::vector<Expression>;
using Draw = std::function<Expression()>;

Expression apply(std::string_view function, const Expression& argument) {
  return Expression::call(function, {argument});
}

Expression unit_rayleigh(const Draw& draw) { return apply("sqrt", -2 * apply("log", draw())); }

struct Distribution {
  std::string_view name;
  std::size_t arity;
  Expression (*build)(const Arguments&, const Draw&);
};

const Distribution distributions[] = {
    {"uniform", 2, [](const Arguments& a, const Draw& draw) { return a[0] + (a[1] - a[0]) * draw(); }},
    {"loguniform", 2,
     [](const Arguments& a, const Draw& draw) { return a[0] * Expression::call("pow", {a[1] / a[0], draw()}); }},
    {"rayleigh", 1, [](const Arguments& a, const Draw& draw) { return a[0] * unit_rayleigh(draw); }},
    {"normal", 2,
     [](const Arguments& a, const Draw& draw) {
       const Expression radius = unit_rayleigh(draw);
       return a[0] + a[1] * radius * apply("cos", 2 * std::numbers::pi * draw());
     }},
};

const Distribution* find_distribution(std::string_view name) {
  const Distribution* found = std::ranges::find(distributions, name, &Distribution::name);
  return found == std::end(distributions) ? nullptr : found;
}

std::vector<std::string> callable_names() {
  std::vector<std::string> names;
  for (const Function& function : functions()) {
    if (is_name(function.name) && function.name != "negate") names.emplace_back(function.name);
  }
  for (const Distribution& distribution : distributions) names.emplace_back(distribution.name);
  return names;
}

// Small whole powers of an element's value become products, which are many times faster than pow.
Expression power(const Expression& base, const Expression& exponent) {
  constexpr double highest_expanded = 16;
  const double n = exponent->value;
  if (!base->varies_by_element || !exponent.is_constant() || n != std::round(n) || n == 0 ||
      std::abs(n) > highest_expanded) {
    return Expression::call("pow", {base, exponent});
  }
  if (n < 0) return 1 / power(base, -n);
  if (n == 1) return base.as_number();
  const Expression root = power(base, std::floor(n / 2));
  return std::fmod(n, 2) == 0 ? root * root : root * root * base;
}

}  // namespace

// FNV-1a: unlike std::hash, it is the same on every platform, and so are the draws.
std::uint32_t first_site(std::string_view place) {
  std::uint32_t hash = 2166136261U;
  for (const char byte : place) hash = (hash ^ static_cast<unsigned char>(byte)) * 16777619U;
  return hash;
}

Binder::Binder(std::string_view place, Extension extension)
    : next_site_(first_site(place)), extension_(std::move(extension)) {}

Expression Binder::bind(const Syntax& syntax, const Scope& scope) {
  if (syntax.kind == Syntax::Kind::number) return syntax.number;
  if (syntax.kind == Syntax::Kind::name && (syntax.name == "true" || syntax.name == "false"))
    return {syntax.name == "true" ? 1.0 : 0.0, Type::condition};
  if (syntax.kind == Syntax::Kind::name) return scope.look_up(syntax.name, syntax.position);
  if (extension_) {
    if (std::optional<Expression> special = extension_(syntax, scope, *this)) return *special;
  }
  if (syntax.kind == Syntax::Kind::reduction || syntax.name == "probe") {
    throw InputError(syntax.position, fmt::format("{}(...) measures the running simulation, so it belongs under "
                                                  "observe.values, results, expect or until",
                                                  syntax.name));
  }
  if (syntax.name == "change") throw InputError(syntax.position, "change(...) belongs in a stage's 'until'");
  return find_distribution(syntax.name) != nullptr ? bind_distribution(syntax, scope) : bind_call(syntax, scope);
}

Expression Binder::bind_condition(const Syntax& syntax, const Scope& scope) {
  Expression condition = bind(syntax, scope);
  if (condition->type != Type::condition) {
    throw InputError(syntax.position, "expected a condition, such as 'x < 1', but this is a number");
  }
  return condition;
}

Expression Binder::bind_call(const Syntax& call, const Scope& scope) {
  static const std::map<std::string_view, std::string_view> other_spellings{{"^", "pow"}, {"ln", "log"}, {"mod", "%"}};
  const auto other = other_spellings.find(call.name);
  const Function* function = find_function(other != other_spellings.end() ? other->second : call.name);
  if (function == nullptr) {
    throw InputError(call.position,
                     fmt::format("unknown function '{}'. {}", call.name, suggest(call.name, callable_names())));
  }
  const bool takes_many = (call.name == "min" || call.name == "max") && call.arguments.size() > 2;
  if (!takes_many) require_arguments(call, function->arity());

  Arguments arguments;
  for (const Syntax& argument : call.arguments) {
    if (takes_many && arguments.size() == 2) arguments = {Expression::call(function->name, arguments)};
    const bool wants_condition = function->type_of(arguments.size()) == Type::condition;
    arguments.push_back(wants_condition ? bind_condition(argument, scope) : bind(argument, scope));
  }
  return function->name == "pow" ? power(arguments[0], arguments[1]) : Expression::call(function->name, arguments);
}

Expression Binder::bind_distribution(const Syntax& call, const Scope& scope) {
  const Distribution& distribution = *find_distribution(call.name);
  require_arguments(call, distribution.arity);
  if (!scope.draws()) {
    throw InputError(call.position,
                     "elements cannot draw random numbers here; draw one for the run under 'parameters'");
  }
  Arguments arguments;
  for (const Syntax& argument : call.arguments) arguments.push_back(bind(argument, scope));
  const DrawKey& key = *scope.draws();
  if (key.source) return distribution.build(arguments, key.source);
  return distribution.build(arguments, [&] {
    return Expression::call("#unit_draw", {key.seed, static_cast<double>(next_site_++), key.element, key.step});
  });
}

Expression bind_built_in(std::string_view text, const Scope& scope) { return Binder("").bind(parse(text, {}), scope); }

void require_arguments(const Syntax& call, std::size_t count) {
  if (call.arguments.size() == count) return;
  throw InputError(call.position, fmt::format("{} takes {} argument{}, not {}", call.name, count, count == 1 ? "" : "s",
                                              call.arguments.size()));
}

}  // namespace sim::formula
