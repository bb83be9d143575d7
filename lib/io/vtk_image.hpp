#pragma once

#include <array>

#include "io/frame_format.hpp"

namespace sim::io {

struct Image {
  struct Field {
    std::string name;
    Type type;
    std::size_t components;
  };

  std::array<std::size_t, 3> points;
  std::array<double, 3> origin;  // the first point
  double spacing;
  std::vector<Field> fields;
};

// Temporal VTKHDF ImageData in STEM.vtkhdf. Its series are the fields, then the time, then the step.
FrameFormat vtk_image_format(const std::string& stem, const Image& image);

}  // namespace sim::io
