#include "io/table_reader.hpp"

#include "core/files.hpp"
#include "support.hpp"

namespace sim::io {
namespace {

Table read(const std::string& text) {
  const TemporaryFolder folder;
  replace_file(folder.path() / "t.csv", text);
  return Table(folder.path() / "t.csv", {"name"});
}

void check_refused(const std::string& text, const std::string& expected) {
  test::check_refused([&] { std::ignore = read(text).numbers("x"); }, expected);
}

}  // namespace

TEST_CASE("a table reads the same however it was saved") {
  for (const std::string text : {
           "name,x,y\nb,1.5,-2\nc,0.25,3e-4\n",
           "\uFEFFName , X , Y\r\nb , 1.5 , -2\r\n\r\n,,\r\nc , 0.25 , 3E-4",
           "name,x,y\rb,+1.5,\u22122\rc,.25,3D-4\r",
           "sep=;\nname;x;y;\nb;1,5;-2;\nc;0,25;3e-4;\n",
           "Planets, as of 2024,,\n\n# a comment\nname,x,y\n# au\nb,1.5,-2\n#1,2,3\n#check!\nc,0.25,3e-4\n",
           "name\tx\ty\nb\t1,5\t-2\nc\t0,25\t3e-4\n",
           "Two planets\nRun 7\n name   x     y\n b      1.5   -2\n c \t 0.25  3e-4\n",
           "# name x y\nb 1.5 -2\nc 0.25 3e-4\n",
           "\"name\",\"x\",\"y\"\n\"b\",\"1,5\",\"-2\"\n\"c\",\"0,25\",\"3e-4\"\n",
           ",name,x,y\n0,b,1.5,-2\n1,c,0.25,3e-4\n",
       }) {
    CAPTURE(text);
    const Table table = read(text);
    table.allow_only({"name", "x", "y"});
    CHECK(table.numbers("x") == std::vector{1.5, 0.25});
    CHECK(table.numbers("y") == std::vector{-2.0, 3e-4});
    CHECK(table.labels("name").distinct == std::vector<std::string>{"b", "c"});
  }
}

TEST_CASE("a table may have one column, and subnormal numbers") {
  CHECK(read("A title\nx\n1,5\n2\n").numbers("x") == std::vector{1.5, 2.0});
  CHECK(read("x\n4.9406564584124654e-324\n").numbers("x")[0] == 0x1p-1074);
}

TEST_CASE("letter case tells columns apart only where it has to") {
  const Table table = read("Omega,omega\n1,2\n");
  CHECK(table.numbers("omega")[0] == 2);
  test::check_refused([&] { std::ignore = table.numbers("OMEGA"); }, "more than one column");
}

TEST_CASE("rows know their lines") {
  const Table table = read("# note\nname,x\n\"a \"\"b\"\",\nc\",1\nd,2\n\nd,3\n");
  CHECK(table.labels("name")[0] == "a \"b\",\nc");
  CHECK(table.labels("name").places == std::vector<std::uint32_t>{0, 1, 1});
  CHECK(std::vector{table.line(0), table.line(1), table.line(2)} == std::vector<std::size_t>{3, 5, 7});
}

TEST_CASE("a column of text is an error only when its numbers are wanted") {
  const Table table = read("note,x\nfirst,1\n");
  CHECK(table.numbers("x")[0] == 1);
  CHECK_FALSE(table.holds_numbers("note"));
  test::check_refused([&] { table.allow_only({"notes", "x"}); }, "t.csv:1: unknown column 'note'. Did you mean");
}

TEST_CASE("a table that is broken or ambiguous is refused, with the line") {
  check_refused("x,y\n1,2\nnan,3\n", "t.csv:3: 'x' is 'nan'");
  check_refused("x,y\n1,2\n#N/A,3\n", "t.csv:3: 'x' is '#N/A'");
  check_refused("x;y\r\n#DIV/0!;2\r\n1;3\r\n", "t.csv:2: 'x' is '#DIV/0!'");
  check_refused("y,x\n1,2\n3\n", "t.csv:3: this row has no 'x'");
  check_refused("x,y\n1,5,2,5\n", "t.csv:2: this row has 4 cells");
  check_refused("x\ty\n1,234\t2\n", "t.csv:2: the comma in '1,234' could mark decimals or thousands");
  check_refused("x;y\n1.234;2\n3;0,5\n", "t.csv:3: '0,5' has a comma, but '1.234' on line 2");
  check_refused("x,x\n1,2\n", "two columns are named");
  check_refused("a,b\n1,2\n", "there is no column 'x'");
  check_refused("1,2\n3,4\n", "expected a row of column names");
  check_refused("x,y\n", "expected a row of column names");
  check_refused(std::string("x\0,\0y\0", 6), "not UTF-8");
}

}  // namespace sim::io
