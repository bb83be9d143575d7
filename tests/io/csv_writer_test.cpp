#include "io/csv_writer.hpp"

#include <doctest/doctest.h>

#include <cmath>

namespace sim::io {

TEST_CASE("names stay text in a table, and numbers keep every bit") {
  const TemporaryFolder folder;
  CsvWriter table(folder.path() / "t.csv", {"=1+1", "a,\"b\"", "plain"});
  table.write_row(9007199254740993, {0.1 + 0.2, -std::nan(""), 1e-300});
  CHECK(read_file(folder.path() / "t.csv").value_or("") ==
        "step,'=1+1,\"a,\"\"b\"\"\",plain\n9007199254740993,0.30000000000000004,nan,1e-300\n");
}

}  // namespace sim::io
