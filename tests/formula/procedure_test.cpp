#include "formula/procedure.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numbers>
#include <random>

#include "core/kernels/draws.hpp"
#include "objects/object_kernel.hpp"
#include "objects/sweeper.hpp"
#include "support.hpp"

namespace sim::formula {
namespace {

const std::vector<std::string> field_names{"a", "b", "c"};

Procedure procedure_of(const std::string& code) {
  const sets::UserFields fields(field_names, 1);
  Scope shared;
  shared.define("k", "a parameter", 3);
  return bind_procedure(parse_statements(code, {std::make_shared<Source>(Source{"f", code})}), "code",
                        objects::Sweeper::scope_for(fields, shared), {"things", field_names});
}

// One step of one object.
std::array<double, 3> on_host(const Procedure& procedure, std::array<double, 3> fields, int id = 0, int step = 1) {
  std::vector<double> variables(sets::UserFields::first_slot);
  variables[0] = id;
  variables.append_range(fields);
  const std::vector<double> values = evaluate(procedure, {static_cast<double>(step), variables}, 1, id);
  for (std::size_t i = 0; i < values.size(); ++i) fields.at(procedure.results[i].name[0] - 'a') = values[i];
  return fields;
}

// Programs whose operations are all correctly rounded, and whose values stay finite.
class Author {
 public:
  explicit Author(unsigned seed) : random_(seed) {}

  std::string block(int statements, int depth) {
    const std::vector<std::string> readable = readable_;
    const std::vector<std::string> writable = writable_;
    std::string code;
    for (int i = 0; i < statements; ++i) code += statement(depth) + pick({"\n", "; ", "  # a remark\n"});
    readable_ = readable;
    writable_ = writable;
    return code;
  }

 private:
  std::string statement(int depth) {
    const std::string name = fmt::format("n{}", ++names_);
    const unsigned kind = random_() % (depth > 0 ? 8 : 5);
    // Each value depends on the one before, so that no mistake is overwritten.
    if (kind < 4) return fmt::format("{0} = ({0} + {1}) % 7 - 3", pick(writable_), number(2));
    if (kind == 4) {
      const std::string let = fmt::format("let {} = {} % 5", name, number(2));
      readable_.push_back(name);
      writable_.push_back(name);
      return let;
    }
    if (kind == 5) {
      const std::string head =
          fmt::format("for {} in {}..clamp({}, -1, 4)", name, pick({"0", "-1", "(a > 0)"}), number(1));
      readable_.push_back(name);
      const std::string body = block(2, depth - 1);
      readable_.pop_back();
      return fmt::format("{} {{ {} }}", head, body);
    }
    std::string branch = "if " + condition(1);
    branch += " { " + block(2, depth - 1) + " }";
    if (kind == 7) branch += " else if " + condition(0);
    if (kind == 7) branch += " { " + block(1, depth - 1) + " }";
    return random_() % 2 == 0 ? branch : branch + "\nelse { " + block(2, depth - 1) + " }";
  }

  std::string number(int depth) {
    if (depth == 0)
      return pick(random_() % 4 > 0 ? readable_
                                    : std::vector<std::string>{"k", "0.3", "uniform(-1, 2)", "normal(0, 2)"});
    const std::string form =
        pick({"({0} + {1})", "({0} - {1})", "({0}*{1})", "({0}/(1 + {1}^2))", "min({0}, {1})", "max({0}, -{1})",
              "sqrt(abs({0}))", "floor({0})", "round({0})", "sign({0})", "if({2}, {0}, {1})", "({2})"});
    const std::array parts{number(depth - 1), number(depth - 1), condition(0)};
    return fmt::format(fmt::runtime(form), parts[0], parts[1], parts[2]);
  }

  std::string condition(int depth) {
    const std::array comparison{number(0), pick({" < ", " >= ", " != "}), number(0)};
    std::string text = pick({"", "", "not "}) + comparison[0] + comparison[1] + comparison[2];
    if (depth > 0) text += pick({" and ", " or "});
    return depth > 0 ? text + condition(depth - 1) : text;
  }

  std::string pick(const std::vector<std::string>& choices) { return choices[random_() % choices.size()]; }

  std::mt19937 random_;
  std::vector<std::string> readable_{"a", "b", "c", "id"};
  std::vector<std::string> writable_ = field_names;
  int names_ = 0;
};

}  // namespace

TEST_CASE("statements follow the usual rules") {
  const std::vector<std::pair<std::string, double>> cases{
      {"a = b; b = 7; a += b", 9},
      {"a -= 1 +\n  2  # three\n\na *= k\na /= 4", -1.5},
      {"let n = 0; for i in 1..k + 1 { for j in 0..i { n += j } } a = n", 4},
      {"for i in 3..1 { a = 0 }", 1},
      {"let n = 3; for i in 0..clamp(n, 0, 9) { n += 1; a += 1 }", 4},
      {"if a > 1 { a = 5 } else if b > 1 { a = 6 } else { a = 7 }", 6},
      {"if (a == 1) { a = 2 } else { a = 3 }", 2},
      {"let near = b < 1; near = not near; if near { a = 10*near }", 10},
      {"if a > 0 { let n = 4; a = n } let n = 5; a += n", 9},
      {"a = 2^53 - 2; a += 1", 0x1p53 - 1}};
  for (const auto& row : cases) {
    CAPTURE(row.first);
    CHECK(on_host(procedure_of(row.first), {1, 2, 3})[0] == row.second);
  }
}

TEST_CASE("bad code is refused with its place and cause") {
  std::string deep;
  for (int i = 0; i < 1000; ++i) deep += "if a > 0 {";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"a = 1\n  b = aa", "f:2:7: unknown name 'aa'"},
      {"id = 1", "f:1:1: 'id' is read-only. A kernel over 'things' can assign: a, b, c."},
      {"k += 1", "'k' is read-only"},
      {"for i in 0..3 { i = 1 }", "f:1:17: 'i' is read-only"},
      {"n = 1", "Write 'let n = ...'"},
      {"let k = 1", "'k' already means something"},
      {"if a > 0 { let n = 1 } a = n", "unknown name 'n'"},
      {"for i in 0..b { a = 1 }", "f:1:13: this loop has no bound"},
      {"for i in b..0 { a = 1 }", "f:1:10: this loop has no bound"},
      {"let n = 3; n = b; for i in 0..n { a = 1 }", "no bound"},
      {"for i in 0.. { a = 1 }", "no bound"},
      {"while a > 0 { a -= 1 }", "must have a bound"},
      {"for i in 0..1e4 { for j in 0..1e4 { a = 1 } }", "1e+08 turns"},
      {"for i in 0..2.5 { a = 1 }", "whole number"},
      {"if a { b = 1 }", "expected a condition"},
      {"if a = 1 { b = 1 }", "'=='"},
      {"if a > 1 { b = 1", "f:1:10: this '{' is never closed"},
      {"a = 1 }", "has no '{'"},
      {"a = 1 b = 2", "ends with its line"},
      {"a = 1 // one", "start a comment with '#'"},
      {"a", "expected '='"},
      {"a = at(1, 0, 0).a", "only a kernel over cells"},
      {"at(1, 0, 0).a = 1", "only to its own"},
      {"for other in neighbours(1) { }", "only a kernel over particles"},
      {"stop()", "only a kernel over systems"},
      {"divide()", "only a kernel over particles can divide()"},
      {"remove()", "only a kernel over particles can remove()"},
      {"system(a)", "not a statement"},
      {"a = 1; asm(\"nop\")", "expected a number or a name"},
      {"a = mean(a over things)", "belongs under observe.values"},
      {deep, "nested at most"},
      {std::string(20000, ';'), "at most 16384 characters"}};
  for (const auto& row : cases) test::check_refused([&] { procedure_of(row.first); }, row.second);
}

TEST_CASE("emitted statements hold no user's name, number or comment") {
  const auto code = [](const std::string& text) { return Emitter().function("f", procedure_of(text), {0}); };
  CHECK(code("let secret = 12345*a  # */ exit(1);\nfor turn in 0..7 { b = secret }") ==
        code("let n = 2*a; for i in 0..k { b = n }"));
}

TEST_CASE("random programs give the host's bits when compiled") {
  struct Thing {
    double a, b, c;
  };
  test::on_each_device([](Device& device) {
    for (unsigned seed = 0; seed < 4; ++seed) {
      const std::string code = Author(seed).block(14, 3);
      CAPTURE(code);
      std::vector<Thing> things;
      for (int id = 0; id < 203; ++id) things.push_back({3 * std::sin(id), std::cos(3 * id), id % 5 - 2.0});
      const std::vector<Thing> before = things;
      ObjectKernel<Thing>(device, code, things, {{"a", &Thing::a}, {"b", &Thing::b}, {"c", &Thing::c}}, {{"k", 3}})
          .run(3);

      const Procedure procedure = procedure_of(code);
      int wrong = 0;
      for (int id = 0; id < std::ssize(things); ++id) {
        std::array expected{before[id].a, before[id].b, before[id].c};
        for (int step = 1; step <= 3; ++step) expected = on_host(procedure, expected, id, step);
        wrong += expected == std::array{things[id].a, things[id].b, things[id].c} ? 0 : 1;
      }
      CHECK(wrong == 0);
      CHECK(things[0].a != before[0].a);
    }
  });
}

TEST_CASE("a kernel's normal numbers are Box and Muller's") {
  double worst = 0;
  for (UInt32 id = 0; id < 100'000; ++id) {
    const Array<UInt32, 4> words = philox({id / 2, 2, 5, 0}, {7, 9});
    const UInt32* bits = &words[id % 2 == 0 ? 0 : 2];
    const double unit = static_cast<float>(((bits[0] >> 1) + 0.5) * 0x1p-31);
    const double expected =
        std::sqrt(-2 * std::log(unit)) * std::sin(std::numbers::pi * static_cast<int>(bits[1]) * 0x1p-32);
    // Near 1, rounding the uniform number to single precision moves the radius by more.
    if (unit < 0.99) worst = std::max(worst, std::abs(Draws<double>{{7, 8}, id, 5}.normal(1, 2) - expected));
  }
  CHECK(worst < 2e-6);
}

TEST_CASE("a program starts a kernel, awaits it, and sets its work size") {
  struct Counter {
    double count;
    double untouched = 7;
  };
  test::on_each_device([](Device& device) {
    std::vector<Counter> counters(1001);
    ObjectKernel<Counter> kernel(device, "count += step/(id - 2000 + count*0)", counters, {{"count", &Counter::count}});
    CHECK(kernel.work_size() == 512);
    kernel.start(4);
    CHECK(counters[1000].count == 0);
    kernel.await();
    CHECK(counters[1000].count == doctest::Approx(-0.01));
    counters[1000].count = 1;
    kernel.set_work_size(33);
    kernel.run();
    CHECK(kernel.work_size() == 33);
    CHECK(counters[1000].count == doctest::Approx(0.995));
    CHECK(counters[1000].untouched == 7);
    test::check_refused([&] { kernel.set_work_size(0); }, "from 1 to 1024");
    counters[5].count = std::numeric_limits<double>::infinity();
    CHECK_THROWS_WITH_AS(kernel.run(), doctest::Contains("'count' of object 5"), RunError);
    counters.pop_back();
    test::check_refused([&] { kernel.run(); }, "compiled for 1001 objects");
  });
}

}  // namespace sim::formula
