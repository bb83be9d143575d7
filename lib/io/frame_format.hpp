#pragma once

#include <functional>
#include <numeric>

#include "io/hdf5.hpp"

namespace sim::io {

// A dataset with a row for each frame.
struct Series {
  std::string path;
  Type type;
  Shape row;

  [[nodiscard]] std::size_t bytes() const {
    return std::accumulate(row.begin(), row.end(), size_of(type), std::multiplies{});
  }

  [[nodiscard]] Shape shape(std::size_t frames) const {
    Shape whole = row;
    whole.insert(whole.begin(), frames);
    return whole;
  }
};

// What a snapshot file holds. In memory, a frame is one row of each series, end to end.
struct FrameFormat {
  std::string file_name;
  std::vector<Series> series;
  // Adds all that is not a series to a file of this many frames.
  std::function<void(Hdf5File&, std::size_t frames)> describe;
  // If given, a second file for viewers, whose root group `VTKHDF` is a link to this group of the first.
  std::string view_name;
  std::string view_group;

  [[nodiscard]] std::size_t offset(std::size_t index) const {
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < index; ++i) bytes += series[i].bytes();
    return bytes;
  }

  [[nodiscard]] std::size_t bytes() const { return offset(series.size()); }
};

}  // namespace sim::io
