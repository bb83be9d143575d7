#pragma once

#include "lattice/kernels/statistics.hpp"

// A sweep cuts the box into tiles and marches each along y or z, taking several time steps on the way, so that
// the steps in between never reach memory. Each tile recomputes a rim that is one cell wide for each step.
namespace sim::lattice {

// Sweeps count cells as (column, row, plane). In 2-D there is one row, and planes follow y.
template <int D>
constexpr Cell cell_at(int column, int row, int plane) {
  return D == 3 ? Cell{column, row, plane} : Cell{column, plane, 0};
}

// How far a channel that is mirrored in some axes has come along another.
template <class S>
constexpr int unmirrored_shift(int channel, int axes, int axis) {
  return (axes >> axis & 1) != 0 ? 0 : S::c(channel, axis);
}

// In planes. Deeper tiles drift out of step with their neighbours, and then miss their rims in the cache.
constexpr int deepest_tile = 128;

struct Tile {
  Cell first;
  Cell size;
};

struct Tiling {
  Cell box;  // in columns, rows and planes
  Cell tile;
  Cell first{};

  [[nodiscard]] constexpr Cell counts() const {
    return {divide_up(box[0], tile[0]), divide_up(box[1], tile[1]), divide_up(box[2], tile[2])};
  }
  [[nodiscard]] constexpr Int64 count() const { return static_cast<Int64>(counts()[0]) * counts()[1] * counts()[2]; }

  [[nodiscard]] constexpr Tile operator[](Int64 number) const {
    Tile found{numbered_cell(number, counts()), {}};
    unroll<3>([&]<int A>() {
      found.first[A] *= tile[A];
      found.size[A] = smaller(tile[A], box[A] - found.first[A]);
      found.first[A] += first[A];
    });
    return found;
  }
};

// A rank sweeps the tiles that others need first, and then its core while those travel.
struct Portion {
  enum class Tiles { all, shell, core };

  Tiles tiles = Tiles::all;
  Tile core{};

  [[nodiscard]] constexpr bool takes(const Tile& tile) const {
    bool is_in_core = true;
    unroll<3>([&]<int A>() {
      is_in_core &= tile.first[A] >= core.first[A] && tile.first[A] + tile.size[A] <= core.first[A] + core.size[A];
    });
    return tiles == Tiles::all || is_in_core == (tiles == Tiles::core);
  }
};

struct SweepArguments {
  FieldView source;
  FieldView destination;
  FieldView words;
  Extent extent;
  Tiling tiling;
  Tally* tally;
  int step;           // counted from when the tally was cleared
  bool measures;      // on a GPU, only a sweep of one step can
  bool bypass_cache;  // the state is too large to stay in it
  const Links* links;
  UInt8* has_fluid;  // for each tile, if the model has solid masks
  Portion portion{};
  int steps = 0;  // on the CPU
};

// Whether a sweep has anything to do in a tile.
template <class Model>
inline bool is_live(const SweepArguments& arguments, Int64 tile) {
  return (!Model::has_solid_masks || arguments.has_fluid[tile] != 0) && arguments.portion.takes(arguments.tiling[tile]);
}

// The model's numbers before each step of a sweep, and after the last.
template <class Model, int Steps>
using SweepNumbers = Array<Array<typename Model::Real, Model::number_count>, Steps + 1>;

}  // namespace sim::lattice
