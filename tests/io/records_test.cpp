#include "io/records.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <random>

namespace sim::io {

TEST_CASE("Reading ahead changes no cell, number or line") {
  const std::vector<std::string> usual{"1", "-2.5", "A",  " ",  " ",    "  ",   "\t",
                                       ",", ";",    "\n", "\n", "\r\n", "3e-2", "."};
  const std::vector<std::string> odd{"#", "\r", "\"a\n b\"", "\u00A0", "1d3", "+", "1e999", "nan", "!"};
  std::mt19937 source(1);
  std::string text;
  while (text.size() < 600'000)
    text += source() % 40 == 0 ? odd[source() % odd.size()] : usual[source() % usual.size()];
  for (const char delimiter : {' ', ',', ';', '\t'}) {
    Records careful(text, delimiter, delimiter == ' ');
    Records quick = careful;
    quick.read_ahead();
    int numbers = 0;
    bool agree = true;
    while (agree && careful.next()) {
      agree = quick.next() && quick.line() == careful.line() && std::ranges::equal(quick.cells(), careful.cells());
      for (std::size_t i = 0; agree && i < quick.cells().size(); ++i) {
        if (std::isnan(quick.known_number(i))) continue;
        agree = parse_number(careful.cells()[i]) == quick.known_number(i);
        ++numbers;
      }
    }
    CAPTURE(careful.line());
    CHECK(agree);
    CHECK(!quick.next());
    CHECK(numbers > 1000);
  }
}

TEST_CASE("Numbers of any length are rounded as by the C library") {
  std::mt19937 source(1);
  std::normal_distribution<double> normal;
  int wrong = 0;
  for (int trial = 0; trial < 100'000; ++trial) {
    const std::string text = fmt::format("{:.{}f}", normal(source) * std::pow(10, trial % 19), trial % 23);
    wrong += parse_number(text) == std::strtod(text.c_str(), nullptr) ? 0 : 1;
  }
  CHECK(wrong == 0);
}

}  // namespace sim::io
