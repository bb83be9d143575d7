#pragma once

#include <algorithm>
#include <functional>

#include "io/hdf5.hpp"
#include "parallel/share.hpp"

namespace sim::io {

constexpr std::byte padding{0xFF};

// A dataset with a row for each frame.
struct Series {
  std::string path;
  Type type;
  Shape row;
  // Which of the format's widths `row[0]` follows, if any. Padding has all bits set: it is -1, or NaN.
  int width = -1;

  [[nodiscard]] std::size_t bytes() const { return std::ranges::fold_left(row, size_of(type), std::multiplies{}); }

  [[nodiscard]] Shape shape(std::size_t frames) const {
    Shape whole = row;
    whole.insert(whole.begin(), frames);
    return whole;
  }
};

// Writes bytes at an offset in one series' row of a frame, or in one fixed dataset.
using PutInFrame = std::function<void(std::size_t number, std::size_t offset, std::span<const std::byte> bytes)>;

// Collective. Puts the values of this rank's share of the elements in their places.
inline void put_share(const PutInFrame& put, std::size_t number, const parallel::Share& share,
                      std::size_t element_bytes, std::span<const std::byte> values) {
  if (const std::optional<parallel::Slice> own = share.as_slice())
    return put(number, own->first * element_bytes, values);
  put(number, parallel::even_slice(share.total()).first * element_bytes, share.to_even_slice(values, element_bytes));
}

// What a snapshot file holds. In memory, a frame is one row of each series, end to end.
struct FrameFormat {
  std::string file_name;
  std::vector<Series> series;
  // Adds all the rest to a file of this many frames. Only the root calls it.
  std::function<void(Hdf5File&, std::size_t frames)> describe;
  // If given, a second file for viewers, whose root group `VTKHDF` is a link to this group of the first.
  std::string view_name;
  std::string view_group;
  // For rows that change their length during a run. A file is as wide as its widest frame.
  Shape widths;
  std::function<void(Hdf5File&, std::size_t frames, const Shape& widths)> describe_at_widths;
  // Datasets that are the same in all frames, and that ranks write together. Each `row` is a whole shape, never empty.
  std::vector<Series> fixed;
  // Collective, once, with the first frame. In a world of one it is called on the writer's thread.
  std::function<void(const PutInFrame&)> put_fixed;

  [[nodiscard]] FrameFormat resized(const Shape& other_widths) const {
    FrameFormat other = *this;
    other.widths = other_widths;
    for (Series& one : other.series) {
      if (one.width >= 0) one.row[0] = other_widths[one.width];
    }
    other.describe = [with_widths = describe_at_widths, other_widths](Hdf5File& file, std::size_t frames) {
      with_widths(file, frames, other_widths);
    };
    return other;
  }

  [[nodiscard]] std::size_t offset(std::size_t index) const {
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < index; ++i) bytes += series[i].bytes();
    return bytes;
  }

  [[nodiscard]] std::size_t bytes() const { return offset(series.size()); }
};

}  // namespace sim::io
