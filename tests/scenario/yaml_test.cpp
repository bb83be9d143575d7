#include "scenario/yaml.hpp"

#include <fmt/core.h>

#include "support.hpp"

namespace sim::scenario {
namespace {

Node read(const std::string& text) { return read_yaml({"f", text}); }

}  // namespace

TEST_CASE("aliases and merge keys are expanded, and a map's own keys win") {
  const Node root = read("base: &base {a: 1, b: 2}\nother: {b: 3, <<: *base}\ncopy: *base\n");
  CHECK(root.find("other")->find("a")->text == "1");
  CHECK(root.find("other")->find("b")->text == "3");
  CHECK(root.find("other")->children.size() == 2);
  CHECK(root.find("copy")->find("b")->text == "2");
}

TEST_CASE("a file saved on Windows keeps its lines") {
  const Node root = read("\xEF\xBB\xBF---\r\na: 1\r\n\r\nb: two\r\n---\r\n");
  CHECK(root.find("b")->text == "two");
  CHECK(root.find("b")->position.line() == 4);
  CHECK(root.find("b")->position.line_text() == "b: two");
}

TEST_CASE("what is written reads back the same") {
  const Node root = read(R"y(a: ["min(t, 1)", "x: y", "null", "#"])y");
  const Node again = read(write_yaml(root));
  for (std::size_t i = 0; i < 4; ++i)
    CHECK(again.find("a")->children.at(i).text == root.find("a")->children.at(i).text);
}

TEST_CASE("YAML's traps are refused") {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x]\n";
  for (int level = 1; level < 20; ++level)
    bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", level, level - 1);
  const std::vector<std::pair<std::string, std::string>> cases{
      {"a: 1\nb: 2\na: 3\n", "f:3:1: the key 'a' is repeated; it is first given on line 1"},
      {"a: 1\n---\nb: 2\n", "second YAML document"},
      {"a: \"open\nb: 2\n", "f:1:4: this quote is never closed"},
      {"a: &a [*a]\n", "contains it"},
      {"a:\n\tb: 1\n", "tabs"},
      {",", "not valid YAML"},
      {"v: [min(t, 1), 0]\n", R"y(v: ["min(t, 1)", 0])y"},
      {"b: {e: uniform(0, 1), a: 2}\n", R"y(b: {e: "uniform(0, 1)", a: 2})y"},
      {std::string(100, '[') + std::string(100, ']'), "nested at most"},
      {bomb, "aliases expanded"}};
  for (const auto& row : cases) test::check_refused([&] { read(row.first); }, row.second);
}

}  // namespace sim::scenario
