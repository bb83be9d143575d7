#pragma once

#include <array>
#include <optional>

#include "device/kernels/field.hpp"
#include "parallel/world.hpp"

namespace sim::parallel {

// A box from the origin, cut by planes into a block for each rank. Ranks count with x fastest.
class Partition {
 public:
  using Point = std::array<double, 3>;

  struct Request {
    Point size;
    std::array<bool, 3> periodic{};
    Point narrowest{};    // of a block, along an axis that is cut
    Point cost{1, 1, 1};  // of a unit of area of a cut across each axis
    double grain = 0;     // if given, cuts are multiples of it
    int ranks = parallel::size();
  };

  // Even blocks, with the cheapest cuts. Nothing if there are too many ranks for the box.
  static std::optional<Partition> choose(const Request& request);

  // Along each axis, from 0 to the box's size. They may be moved, but alike on all ranks.
  std::array<std::vector<double>, 3> cuts;

  [[nodiscard]] int blocks(int axis) const { return static_cast<int>(cuts.at(axis).size()) - 1; }
  [[nodiscard]] Cell place(int of = rank()) const;
  [[nodiscard]] double low(int axis, int of = rank()) const { return cuts.at(axis)[place(of)[axis]]; }
  [[nodiscard]] double high(int axis, int of = rank()) const { return cuts.at(axis)[place(of)[axis] + 1]; }
  [[nodiscard]] int rank_at(const Cell& where) const {
    return where[0] + blocks(0) * (where[1] + blocks(1) * where[2]);
  }
};

}  // namespace sim::parallel
