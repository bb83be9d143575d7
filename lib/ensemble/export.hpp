#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/export.hpp"

namespace sim::ensemble {

// As the user typed it. An empty list selects all.
struct Selection {
  std::vector<std::string> systems;
  std::vector<std::string> bodies;
  bool elements = false;
  std::string frame;
};

// Writes some of an ensemble.h5 as CSV or as Swarm-NG's text.
void export_snapshots(const std::filesystem::path& file, bool as_swarm, const std::string& time,
                      const Selection& selection, io::TextSink& sink);

}  // namespace sim::ensemble
