#pragma once

#include <map>

#include "particles/configuration.hpp"

namespace sim::particles {

// Triangles whose corners are particles, in one or more copies that follow each other in the order of ids.
struct Surface {
  using Triangle = std::array<int, 3>;

  scenario::Setting entry;  // of `create`
  int first;                // the id of the first copy's corner 0
  std::vector<Point> corners;
  std::vector<Triangle> triangles;
  std::vector<Point> shifts;  // of each copy

  [[nodiscard]] int count() const { return static_cast<int>(corners.size()); }
  [[nodiscard]] int copies() const { return static_cast<int>(shifts.size()); }
  [[nodiscard]] int first_of(int copy) const { return first + copy * count(); }
  [[nodiscard]] Point position(int copy, int corner) const;
  // For each edge, as its triangle runs along it, that triangle's third corner.
  [[nodiscard]] std::map<std::pair<int, int>, int> apexes() const;
};

// Adds a particle for each vertex of an entry's `mesh` or `sphere`. Each copy is a chain.
Surface add_surface(const scenario::Stage& stage, const scenario::Setting& entry, int type, Configuration& all,
                    const std::function<void(double more)>& make_room);

}  // namespace sim::particles
