#pragma once

#include "io/frame_format.hpp"
#include "particles/configuration.hpp"

namespace sim::particles {

// Something that each particle has in each frame.
struct Quantity {
  std::string name;
  io::Type type;
  std::size_t components;
};

// particles.h5md, which is H5MD and VTKHDF at once. Its series are the quantities, the box's edges, the time and the
// step. `constants` are the properties that never change, by name and id. The configuration must outlive the format.
io::FrameFormat trajectory_format(const Configuration& configuration, const std::vector<Quantity>& quantities,
                                  const std::map<std::string, std::function<double(int id)>>& constants);

}  // namespace sim::particles
