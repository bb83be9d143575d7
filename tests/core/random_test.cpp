#include "core/kernels/random.hpp"

#include <Random123/philox.h>
#include <doctest/doctest.h>

#include <random>

namespace sim {

TEST_CASE("Philox gives the bits of Random123") {
  std::mt19937 source(1);
  const auto word = [&] { return static_cast<UInt32>(source()); };
  for (int trial = 0; trial < 1000; ++trial) {
    const Array<UInt32, 4> counter{word(), word(), word(), word()};
    const Array<UInt32, 2> key{word(), word()};
    const auto expected = r123::Philox4x32{}({{counter[0], counter[1], counter[2], counter[3]}}, {{key[0], key[1]}});
    for (int i = 0; i < 4; ++i) CHECK(philox(counter, key)[i] == expected[i]);
  }
}

}  // namespace sim
