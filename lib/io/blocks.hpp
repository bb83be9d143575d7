#pragma once

#include <algorithm>

#include "io/hdf5.hpp"

// For taking a dataset a piece at a time, since it may be larger than memory.
namespace sim::io {

inline std::size_t count_of(const Shape& shape) {
  return std::ranges::fold_left(shape, std::size_t{1}, std::multiplies{});
}

// The index along each axis of the value at this place.
inline Shape unravel(std::size_t place, const Shape& shape) {
  Shape index(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; place /= shape[axis]) index[axis] = place % shape[axis];
  return index;
}

// The largest block that starts at this index and is one run of at most `room` values.
inline Shape block_at(const Shape& start, const Shape& shape, std::size_t room) {
  Shape extent(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 0; room /= shape[axis]) {
    extent[axis] = std::min(room, shape[axis] - start[axis]);
    if (extent[axis] < shape[axis]) break;
  }
  return extent;
}

// Calls visit(start, extent) for such blocks, in order.
template <class Visit>
void for_each_block(const Shape& shape, std::size_t room, Visit visit) {
  for (std::size_t done = 0; done < count_of(shape);) {
    const Shape start = unravel(done, shape);
    const Shape extent = block_at(start, shape, room);
    visit(start, extent);
    done += count_of(extent);
  }
}

}  // namespace sim::io
