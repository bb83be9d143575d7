#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace sim::ensemble {

// As the user typed it. An empty list selects all.
struct Selection {
  std::string format = "csv";
  std::string time = "last";
  std::vector<std::string> systems;
  std::vector<std::string> bodies;
  bool elements = false;
  std::string frame;
};

// Writes some of an ensemble.h5 as text, whose numbers read back exactly.
void export_snapshots(const std::filesystem::path& file, const Selection& selection,
                      const std::function<void(std::string_view)>& write);

}  // namespace sim::ensemble
