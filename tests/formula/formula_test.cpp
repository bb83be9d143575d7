#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "formula/binder.hpp"
#include "formula/emitter.hpp"
#include "support.hpp"

namespace sim::formula {
namespace {

Expression bind(const std::string& text, const Expression& x = 3) {
  Scope scope;
  scope.define("x", "a variable", x);
  scope.define("viscosity", "a parameter", 0.5);
  scope.define("twice", "a parameter", 1);
  scope.define("twice", "a cell's own", 2);
  return Binder("test").bind(parse(text, {std::make_shared<Source>(Source{"f", text}), 0}), scope);
}

}  // namespace

TEST_CASE("formulas follow the usual rules") {
  const std::vector<std::pair<std::string, double>> cases{{"1 + 2*3", 7},
                                                          {"1/2", 0.5},
                                                          {"010", 10},
                                                          {"1e6", 1e6},
                                                          {".5E+1", 5},
                                                          {"-x^2", -9},
                                                          {"2^3^2", 512},
                                                          {"2**-1", 0.5},
                                                          {"8/4/2", 1},
                                                          {"1 - 2 - 3", -4},
                                                          {"-1 % x", 2},
                                                          {"7 % -2", -1},
                                                          {"2*-x", -6},
                                                          {"not 1 > 2 and 1 > 2", 0},
                                                          {"1 < 2 or 1 < 2 and 2 < 1", 1},
                                                          {"if(x >= 3, 10, 20)", 10},
                                                          {"5*(x != 3)", 0},
                                                          {"max(1, 7, x, 2)", 7},
                                                          {"clamp(x, 0, 2)", 2},
                                                          {"atan2(1, 0)", std::numbers::pi / 2},
                                                          {"hypot(x, 4)", 5},
                                                          {"round(2.5)", 3}};
  for (const auto& [text, expected] : cases) {
    const std::string& formula = text;
    CAPTURE(formula);
    CHECK(bind(formula).evaluate() == expected);
  }
}

TEST_CASE("a bad formula is refused with its column and cause") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1 + viscocity", "f:1:5: unknown name 'viscocity'. Did you mean 'viscosity'?"},
      {"sine(x)", "Did you mean 'sin'?"},
      {"sin(x, 1)", "sin takes 1 argument, not 2"},
      {"(1 + 2", "')' is missing"},
      {"1 +", "the formula ends"},
      {"0,01", "decimals with a point"},
      {"2x", "write '*'"},
      {"1 < x < 4", "cannot be chained"},
      {"x = 1", "'=='"},
      {"x and 1 < 2", "expected a condition"},
      {"twice", "could mean two things"},
      {"1e999", "not a number"},
      {"uniform(0, 1)", "cannot draw"},
      {"mean(x over cells)", "belongs under observe.values"},
      {"x; system(1)", "unexpected ';'"},
      {std::string(5000, '(') + "1", "nested at most"},
      {std::string(20000, '1'), "at most 16384 characters"}};
  for (const auto& row : cases) test::check_refused([&] { bind(row.first); }, row.second);
}

TEST_CASE("emitted code holds no user's name or number, and does not change with them") {
  const Expression x = Expression::variable("element");
  const std::string code = Emitter().function("f", {bind("viscosity*sin(12345*x)", x)});
  CHECK(!code.contains("viscosity"));
  CHECK(code == Emitter().function("f", {bind("(1 + 2)*sin(7*x)", x)}));
}

TEST_CASE("every function gives the host's value in a kernel") {
  std::vector<Expression> terms;
  const Expression x = Expression::variable("element", 0);
  for (const Function& function : functions()) {
    std::vector<Expression> arguments;
    for (std::size_t i = 0; i < function.arity(); ++i) {
      const auto place = static_cast<double>(i);
      const Expression number =
          function.name[0] == '#' ? Expression::call("floor", {x * x * 100 + place}) : x * (1 - 3 * place) + place;
      arguments.push_back(function.type_of(i) == Type::condition ? Expression::call("<", {number, 0.5}) : number);
    }
    terms.push_back(Expression::call(function.name, arguments));
  }
  for (const char* text : {"x^5", "x^-2", "abs(x)^1.5", "atan2(abs(x - x), -1)", "if(viscosity > 0, x, 1)"})
    terms.push_back(bind(text, x));

  Emitter emitter;
  const std::string function = emitter.function("values", terms);
  const Program program{"test",
                        {"core/kernels/math.hpp", "core/kernels/random.hpp"},
                        fmt::format(R"(
struct Terms {{
  struct Arguments {{ double* out; double x; }};
  using Numbers = Array<double, {}>;
{}
  template <class Block>
  static void run(const Block&, const Arguments& arguments, const Numbers& numbers) {{
    for (int i = 0; i < {}; ++i) arguments.out[i] = values<double>(arguments.x, numbers.items)[i];
  }}
}};)",
                                    emitter.count(), function, terms.size()),
                        {{"run", "Terms"}}};

  test::on_each_device([&](Device& device) {
    const Buffer out = device.allocate(terms.size() * sizeof(double));
    for (const double value : {-2.5, -0.3, 0.25, 0.9, 1.75}) {
      Launch launch{{}, bytes_of(out.data(), value), {}};
      emitter.append_numbers<double>(launch.numbers, 0);
      device.kernel(program, "run").run(launch);
      const std::vector<double> found = test::download<double>(device, out.data(), terms.size());
      for (std::size_t i = 0; i < terms.size(); ++i) {
        const double expected = terms[i].evaluate({.variables = std::span(&value, 1)});
        CAPTURE(i);
        CHECK((std::isnan(expected) ? std::isnan(found[i]) : found[i] == doctest::Approx(expected).epsilon(1e-14)));
      }
    }
  });
}

}  // namespace sim::formula
