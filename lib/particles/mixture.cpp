#include "particles/mixture.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "particles/kernels/bins.hpp"

namespace sim::particles {
namespace {

// From the commonest on, a type is small if it reaches none of the small ones much farther than the first does itself.
std::vector<int> small_types(const Pairs& pairs, const Census& census) {
  std::vector<int> by_count(census.size());
  std::ranges::iota(by_count, 0);
  std::ranges::stable_sort(by_count, std::greater(), [&](int type) { return census[type]; });
  const auto cutoff = [&](int a, int b) { return pairs.cutoffs[a * census.size() + b]; };
  const double far = 1.5 * cutoff(by_count[0], by_count[0]);
  std::vector<int> small;
  for (const int type : by_count) {
    small.push_back(type);
    const bool reaches_far = std::ranges::any_of(small, [&](int other) { return cutoff(type, other) > far; });
    if (reaches_far && far > 0 && type < Bins::most_large_types) small.pop_back();
  }
  return small;
}

}  // namespace

Mixture::Mixture(const Pairs& pairs, const Census& census, int dimensions)
    : cutoffs{{{pairs.longest, pairs.longest}, {pairs.longest, pairs.longest}}},
      typical(pairs.longest),
      longest(pairs.longest) {
  if (pairs.have_one_cutoff()) return;
  const std::size_t types = census.size();
  std::vector<bool> is_large(types, true);
  for (const int type : small_types(pairs, census)) is_large[type] = false;
  const double count = std::ranges::fold_left(census, 0.0, std::plus{});
  if (!std::ranges::contains(is_large, true) || 4 * count_of(is_large, census) >= count) return;

  large_count = count_of(is_large, census);
  cutoffs = {};
  double ball = 0;
  for (std::size_t a = 0; a < types; ++a) {
    if (is_large[a]) large_types |= UInt64{1} << a;
    for (std::size_t b = 0; b < types; ++b) {
      const double cutoff = pairs.cutoffs[a * types + b];
      double& most = cutoffs.at(is_large[a] ? 1 : 0).at(is_large[b] ? 1 : 0);
      most = std::max(most, cutoff);
      ball += census[a] / count * (census[b] / count) * std::pow(cutoff, dimensions);
    }
  }
  typical = std::pow(ball, 1.0 / dimensions);
}

double Mixture::bin_width(int grid) const {
  return std::max(cutoffs[0].at(grid), grid == 0 ? cutoffs[0][1] / 8 : longest / 4);
}

}  // namespace sim::particles
