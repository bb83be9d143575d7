#pragma once

#include "particles/kernels/bins.hpp"

namespace sim::particles {

#ifdef __CUDACC_RTC__

// How a warp whose threads all search from one position goes through the runs of a grid. Each thread works out one run,
// and so can afford to trim it to the ball that is searched. What is left comes in the order of a LoneWalk.
struct WarpWalk {
  template <class Word, class Visit>
  static void through(const BinGrid& grid, const int* first, const Record<Word>& position,
                      const Array<UInt64, 3>& range, Visit visit) {
    const Array<int, 3> place = grid.place_of(position);
    Array<BinGrid::Stretch, 3> along;
    unroll<3>([&]<int A>() { along[A] = grid.stretch<A>(position, place[A], range[A]); });
    // From the position to the nth bin along an axis, as a share of the range, and squared.
    const auto gap = [&]<int A>(int nth) {
      const float within = static_cast<float>(static_cast<UInt32>(grid.coordinate<A>(position))) * 0x1p-32F;
      const float start = static_cast<float>(nth - along[A].below) - within;
      const float bins = fmaxf(start, -1 - start);
      const float share = bins * 0x1p32F / static_cast<float>(range[A]);
      return bins > 0 && along[A].span < grid.size[A] ? share * share : 0;
    };
    const auto bin = [&](int axis, int nth) {
      const int number = along[axis].low + nth;
      return number < grid.size[axis] ? number : number - grid.size[axis];
    };

    const int wraps = along[0].low + along[0].span > grid.size[0] ? 1 : 0;
    const int runs = along[1].span * along[2].span << wraps;
    for (int done = 0; done < runs; done += 32) {
      const int run = done + static_cast<int>(threadIdx.x) % 32;
      const int j = (run >> wraps) % along[1].span;
      const int k = (run >> wraps) / along[1].span;
      constexpr float whole_with_margin = 1.0001F;
      const float left = whole_with_margin - gap.template operator()<1>(j) - gap.template operator()<2>(k);
      int from = 0;
      int to = 0;
      if (run < runs && left > 0) {
        const auto chord = static_cast<UInt64>(static_cast<float>(range[0]) * sqrtf(left));
        const BinGrid::Stretch x =
            along[0].span == grid.size[0] ? along[0] : grid.stretch<0>(position, place[0], smaller(chord, range[0]));
        const int end = smaller(x.low + x.span, grid.size[0]);
        const bool is_wrapped = (run & wraps) != 0;
        const int* row = first + grid.number({0, bin(1, j), bin(2, k)});
        from = row[is_wrapped ? 0 : x.low];
        to = row[is_wrapped ? x.low + x.span - end : end];
      }
      for (UInt32 waiting = __ballot_sync(~0U, from < to); waiting != 0; waiting &= waiting - 1) {
        const int lane = __ffs(waiting) - 1;
        visit(__shfl_sync(~0U, from, lane), __shfl_sync(~0U, to, lane));
      }
    }
  }
};

#endif

}  // namespace sim::particles
