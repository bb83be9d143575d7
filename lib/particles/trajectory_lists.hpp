#pragma once

#include "particles/stepper.hpp"
#include "particles/trajectory_paths.hpp"

// The long lists of particles.h5md that no formula fills. Each rank gives its part of them.
namespace sim::particles {

// A file's widths are those of the particles and of each part's terms, and then this one.
constexpr int line_offsets_width = part_count;

// The properties that never change, by name and by row of the configuration.
using Constants = std::map<std::string, std::function<double(int row)>>;

// Those that are the same in every frame. The configuration must outlive the format.
void add_fixed_datasets(io::FrameFormat& format, const Configuration& configuration, const Constants& constants);

// A series that is read from the device as it lies.
struct CopiedSeries {
  io::Series series;
  std::function<std::vector<Int64>()> values;
};

std::vector<CopiedSeries> changing_topology(const World& world, const Changes& changes);

}  // namespace sim::particles
