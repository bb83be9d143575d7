#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "report/picture.hpp"
#include "scenario/node.hpp"

namespace sim::report {

// A picture of each frame of a snapshot file, drawn on demand.
struct Film {
  std::string name;
  std::string caption;
  std::vector<double> times;
  std::function<Picture(std::size_t frame)> draw;
  std::optional<ColourScale> scale;
  std::vector<std::string> legend;  // what each series colour stands for
};

// As the user typed them. If empty: every field, through the middle of the box's thinnest axis.
struct SliceRequest {
  std::vector<std::string> fields;
  std::string slice;
};

// A film for each field. Vectors show their length, and solids are grey.
std::vector<Film> lattice_films(const std::filesystem::path& file, const scenario::Node& scenario,
                                const SliceRequest& request);
Film particle_film(const std::filesystem::path& file);

// Up to `most` of the numbers below `count`, evenly spread, with the first and the last.
inline std::vector<std::size_t> spread_over(std::size_t count, std::size_t most) {
  std::vector<std::size_t> chosen(std::min(count, most));
  for (std::size_t i = 1; i < chosen.size(); ++i) chosen[i] = i * (count - 1) / (chosen.size() - 1);
  return chosen;
}

}  // namespace sim::report
