#pragma once

#include "core/kernels/math.hpp"
#include "lattice/kernels/cell_word.hpp"

namespace sim::lattice {

// Where a surface cuts a link, packed so that a sorted list has each link's nearest cut first.
namespace cut {

constexpr int way_bits = 16;
constexpr int whole_link = 1 << (way_bits - 1);

constexpr UInt64 key(Int64 cell, const Cell& link) {
  return static_cast<UInt64>(cell * 27 + (link[0] + 1) + 3 * (link[1] + 1) + 9 * (link[2] + 1)) << way_bits;
}

}  // namespace cut

// An array from a file, laid over the box. It is 0 beyond its ends.
struct Volume {
  const void* data;
  int value_bytes;  // of UInt8, float or double
  Cell size;
  Array<Int64, 3> stride;
  Array<double, 3> corner;  // in cells
  Array<double, 3> voxels_per_cell;
  const UInt64* cuts;  // if it was made from a surface
  Int64 cut_count;
  Cell first_held;  // `data` is the part that this rank needs, which may wrap round the ends

  [[nodiscard]] double at(const Cell& voxel) const {
    Int64 place = 0;
    unroll<3>([&]<int A>() { place += wrap(voxel[A] - first_held[A], size[A]) * stride[A]; });
    if (value_bytes == 1) return static_cast<const UInt8*>(data)[place];
    return value_bytes == 4 ? static_cast<const float*>(data)[place] : static_cast<const double*>(data)[place];
  }

  [[nodiscard]] double nearest(const Site<double>& site) const {
    Cell voxel{};
    for (int axis = 0; axis < 3; ++axis) {
      const double place = (site.position[axis] - corner[axis]) * voxels_per_cell[axis];
      if (place < 0 || place >= size[axis]) return 0;
      voxel[axis] = static_cast<int>(place);
    }
    return at(voxel);
  }

  // Linear between the centres of voxels, and level beyond the last.
  [[nodiscard]] double interpolated(const Site<double>& site) const {
    double sum = 0;
#pragma unroll 1
    for (int vertex = 0; vertex < 8; ++vertex) {
      Cell voxel{};
      double weight = 1;
      for (int axis = 0; axis < 3; ++axis) {
        const double place = (site.position[axis] - corner[axis]) * voxels_per_cell[axis] - 0.5;
        const double index = ::floor(place) + (vertex >> axis & 1);
        weight *= 1 - ::fabs(place - index);
        voxel[axis] = smaller(larger(static_cast<int>(index), 0), size[axis] - 1);
      }
      sum += weight * at(voxel);
    }
    return sum;
  }

  // The share of a link that lies before its first cut, or -1 if it has none.
  [[nodiscard]] double way_to_cut(Int64 cell, const Cell& link) const {
    const UInt64 key = cut::key(cell, link);
    Int64 first = 0;
    for (Int64 end = cut_count; first < end;) {
      const Int64 middle = (first + end) / 2;
      if (cuts[middle] < key) {
        first = middle + 1;
      } else {
        end = middle;
      }
    }
    if (first == cut_count || cuts[first] - key > cut::whole_link) return -1;
    return static_cast<double>(cuts[first] - key) / cut::whole_link;
  }
};

// What a formula reads as `element` if it also reads from files.
template <int Count>
struct SiteWithValues : NumberedSite {
  Array<double, larger(Count, 1)> value;
};

}  // namespace sim::lattice
