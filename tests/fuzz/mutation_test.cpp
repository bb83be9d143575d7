#include <doctest/doctest.h>

#include <random>

#include "fuzz/parsers.hpp"

namespace sim::test {
namespace {

void damage(std::string& bytes, std::mt19937& random) {
  const std::vector<std::string> pieces{"-1", "0",  "1e308", "nan", "4294967296", "\"", "(",
                                        "{",  "\n", "\r",    ",",   ";",          "#",  "\xff"};
  const std::size_t at = random() % (bytes.size() + 1);
  const std::size_t length = random() % 12;
  switch (random() % 4) {
    case 0:
      bytes.erase(at, length == 0 ? std::string::npos : length);
      break;
    case 1:
      bytes.insert(at, bytes.substr(random() % (bytes.size() + 1), length));
      break;
    case 2:
      bytes.replace(at, 1, 1, static_cast<char>(random()));
      break;
    default:
      bytes.replace(at, length % 3, pieces[random() % pieces.size()]);
  }
}

}  // namespace

TEST_CASE("a damaged file is read or refused, and never fails in any other way") {
  for (const Parser& parser : parsers()) {
    CAPTURE(parser.name);
    REQUIRE(parser.accepts(parser.sample));
    std::mt19937 random(1);
    int refused = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      std::string bytes = parser.sample;
      for (int count = 0; count <= trial % 3; ++count) damage(bytes, random);
      CAPTURE(bytes);
      CHECK_NOTHROW(refused += parser.accepts(bytes) ? 0 : 1);
    }
    CHECK(refused > 100);
  }
}

}  // namespace sim::test
