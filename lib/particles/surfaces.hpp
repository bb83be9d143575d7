#pragma once

#include <map>

#include "particles/configuration.hpp"

namespace sim::particles {

// Triangles whose corners are particles.
struct Surface {
  using Triangle = std::array<int, 3>;

  scenario::Setting entry;  // of `create`
  int first;                // the id of corner 0
  int count;
  std::vector<Triangle> triangles;

  // For each edge, as its triangle runs along it, that triangle's third corner.
  [[nodiscard]] std::map<std::pair<int, int>, int> apexes() const;
};

// Adds a particle for each vertex of an entry's `mesh` or `sphere`. Each copy is a chain.
std::vector<Surface> add_surfaces(const scenario::Stage& stage, const scenario::Setting& entry, int type,
                                  Configuration& all, const std::function<void(double more)>& make_room);

}  // namespace sim::particles
