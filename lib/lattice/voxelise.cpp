#include "lattice/voxelise.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

namespace sim::lattice {
namespace {

Cell reversed(const Cell& link) { return {-link[0], -link[1], -link[2]}; }
int length_squared(const Cell& link) { return link[0] * link[0] + link[1] * link[1] + link[2] * link[2]; }

bool contains(const FieldRange& range, const Cell& cell) {
  for (int axis = 0; axis < 3; ++axis) {
    if (cell[axis] < range.first[axis] || cell[axis] >= range.first[axis] + range.extent[axis]) return false;
  }
  return true;
}

class Voxeliser {
 public:
  Voxeliser(const Mesh& mesh, const Cell& box) : mesh_(mesh), box_{.extent = box} {
    for (int axis = 0; axis < 3; ++axis) {
      const auto cell_at = [&](Int64 coordinate, int margin) {
        return static_cast<int>(std::clamp<Int64>(coordinate / Mesh::unit + margin, 0, box[axis] - 1));
      };
      body_.cells.first[axis] = cell_at(mesh.lowest.at(axis), -2);
      body_.cells.extent[axis] = cell_at(mesh.highest.at(axis), 2) + 1 - body_.cells.first[axis];
    }
    body_.cells.components = 1;
    body_.holds.resize(body_.cells.count());
  }

  // Through a leaky mesh, a cell is inside if the lines along most axes say so. One that finds a leak has no say.
  void fill(const Seams& seams, int dimensions) {
    const int axes = seams.open_edges > 0 ? dimensions : 1;
    for (int axis = 0; axis < axes; ++axis) vote_along(axis, seams.is_oriented);
    if (axes == 1) return;
    for (UInt8& votes : body_.holds) votes = votes > 1 ? 1 : 0;
  }

  // Of two fluid cells with the surface between them, the nearer to it is taken, unless fluid joins them anyway.
  void seal(const std::vector<Cell>& links) {
    std::vector<std::pair<Cell, Piercing>> gaps;
    for (const Cell& link : links) {
      for_each_piercing(mesh_, link, body_.cells, [&](const Piercing& piercing) {
        if (is_free(piercing.before) && is_free(shifted(piercing.before, link))) gaps.emplace_back(link, piercing);
      });
    }
    // The order of the triangles must not matter.
    const auto order = [&](const std::pair<Cell, Piercing>& gap) {
      const auto& [link, piercing] = gap;
      return std::tuple(length_squared(link), std::min(piercing.way, 1 - piercing.way),
                        cut::key(place_of(piercing.before), link), piercing.way);
    };
    std::ranges::sort(gaps, {}, order);
    for (bool changed = true; std::exchange(changed, false);) {
      for (const auto& [link, piercing] : gaps) {
        const Cell after = shifted(piercing.before, link);
        if (!is_free(piercing.before) || !is_free(after) || has_way_round(piercing.before, link)) continue;
        body_.holds[place_of(piercing.way <= 0.5 ? piercing.before : after)] = 1;
        changed = true;
      }
    }
  }

  void find_cuts(const std::vector<Cell>& links) {
    const auto add = [&](const Cell& cell, const Cell& link, double way) {
      // Past a face, the link may be a periodic one.
      const Cell next = shifted(cell, link);
      if (contains(box_, cell) && (!contains(box_, next) || holds(cell) != holds(next)))
        body_.cuts.push_back(cut::key(cell_number(cell, box_.extent), link) + std::lround(way * cut::whole_link));
    };
    for (const Cell& link : links) {
      for_each_piercing(mesh_, link, body_.cells, [&](const Piercing& piercing) {
        add(piercing.before, link, piercing.way);
        add(shifted(piercing.before, link), reversed(link), 1 - piercing.way);
      });
    }
    std::ranges::sort(body_.cuts);
  }

  Body take() { return std::move(body_); }

 private:
  struct Entry {
    Int64 line;  // the place of its first cell
    int first_beyond;
    int facing;
  };

  [[nodiscard]] Int64 place_of(const Cell& cell) const {
    return cell_number(shifted(cell, reversed(body_.cells.first)), body_.cells.extent);
  }
  [[nodiscard]] bool holds(const Cell& cell) const {
    return contains(body_.cells, cell) && body_.holds[place_of(cell)] != 0;
  }
  [[nodiscard]] bool is_free(const Cell& cell) const { return contains(body_.cells, cell) && !holds(cell); }

  [[nodiscard]] bool has_way_round(const Cell& cell, const Cell& link) const {
    for (int axes = 1; axes < 7; ++axes) {
      const Cell part{link[0] * (axes & 1), link[1] * (axes >> 1 & 1), link[2] * (axes >> 2)};
      if (length_squared(part) > 0 && length_squared(part) < length_squared(link) && is_free(shifted(cell, part)))
        return true;
    }
    return false;
  }

  // Counting windings joins shells that overlap. It needs all triangles to face one way; counting crossings does not.
  void vote_along(int axis, bool by_winding) {
    Cell link{};
    link[axis] = 1;
    std::vector<Entry> entries;
    for_each_piercing(mesh_, link, body_.cells, [&](const Piercing& piercing) {
      Cell start = piercing.before;
      start[axis] = body_.cells.first[axis];
      entries.push_back({place_of(start),
                         std::clamp(piercing.before[axis] + 1 - start[axis], 0, body_.cells.extent[axis]),
                         piercing.facing});
    });
    std::ranges::sort(entries, {}, [](const Entry& entry) { return std::pair(entry.line, entry.first_beyond); });

    const Int64 stride = cell_number(link, body_.cells.extent);
    for (std::span<const Entry> rest = entries; !rest.empty();) {
      const auto count =
          std::ranges::find_if(rest, [&](const Entry& entry) { return entry.line != rest[0].line; }) - rest.begin();
      int depth = 0;
      for (int i = 0; i + 1 < count && count % 2 == 0; ++i) {
        depth = by_winding ? depth + rest[i].facing : 1 - depth;
        for (int k = rest[i].first_beyond; depth != 0 && k < rest[i + 1].first_beyond; ++k)
          ++body_.holds[rest[i].line + k * stride];
      }
      rest = rest.subspan(count);
    }
  }

  const Mesh& mesh_;
  FieldRange box_;
  Body body_{};
};

}  // namespace

Body voxelise(const Mesh& mesh, const Seams& seams, const Cell& box, const std::vector<Cell>& links, bool blocks) {
  Voxeliser voxeliser(mesh, box);
  voxeliser.fill(seams, static_cast<int>(std::ranges::count(links, 1, length_squared)));
  if (blocks) voxeliser.seal(links);
  voxeliser.find_cuts(links);
  return voxeliser.take();
}

}  // namespace sim::lattice
