#include "lattice/voxelise.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <unordered_set>
#include <utility>

namespace sim::lattice {
namespace {

int length_squared(const Cell& link) { return link[0] * link[0] + link[1] * link[1] + link[2] * link[2]; }

// A surface between two cells that are both outside the body.
struct Gap {
  Cell link;
  Piercing piercing;
  int free_corners;  // a bit for each

  // The first cell, moved along the link in the axes that have a bit set.
  [[nodiscard]] Cell corner(int axes) const {
    return shifted(piercing.before, {link[0] * (axes & 1), link[1] * (axes >> 1 & 1), link[2] * (axes >> 2)});
  }
  [[nodiscard]] int axes() const { return (link[0] & 1) | (link[1] & 1) << 1 | (link[2] & 1) << 2; }
};

// Of the two cells of each gap, the nearer to the surface is taken, unless fluid joins them anyway. Returns the numbers
// of those taken.
std::unordered_set<Int64> close_gaps(std::vector<Gap> gaps, const Cell& box) {
  // The order of the triangles and of the ranks must not matter.
  std::ranges::sort(gaps, {}, [&](const Gap& gap) {
    const Piercing& piercing = gap.piercing;
    return std::tuple(length_squared(gap.link), std::min(piercing.way, 1 - piercing.way),
                      cut::key(cell_number(piercing.before, box), gap.link), piercing.way);
  });
  std::unordered_set<Int64> taken;
  const auto is_open = [&](const Gap& gap) {
    for (int axes = 0; axes <= gap.axes(); ++axes) {
      if ((axes & ~gap.axes()) != 0) continue;
      const bool is_free = (gap.free_corners >> axes & 1) != 0 && !taken.contains(cell_number(gap.corner(axes), box));
      if (is_free != (axes == 0 || axes == gap.axes())) return false;
    }
    return true;
  };
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Gap& gap : gaps) {
      if (!is_open(gap)) continue;
      taken.insert(cell_number(gap.corner(gap.piercing.way <= 0.5 ? 0 : gap.axes()), box));
      changed = true;
    }
  }
  return taken;
}

class Voxeliser {
 public:
  Voxeliser(const Mesh& mesh, const Grid& grid, int layers)
      : mesh_(mesh), box_(grid.every_cell()), own_(grid.own_cells()) {
    for (int axis = 0; axis < 3; ++axis) {
      const auto cell_at = [&](Int64 coordinate, int margin) {
        return static_cast<int>(std::clamp<Int64>(coordinate / Mesh::unit + margin, 0, grid.size[axis] - 1));
      };
      body_.cells.first[axis] = cell_at(mesh.lowest.at(axis), -2);
      body_.cells.extent[axis] = cell_at(mesh.highest.at(axis), 2) + 1 - body_.cells.first[axis];
    }
    body_.cells.components = body_.held.components = 1;
    parts_ = {body_.cells};
    // The cuts of the last layer depend on the next.
    for (int axis = 0; axis < 3; ++axis) narrow(axis, grid.near_cells(layers + 1));
    body_.holds.resize(body_.held.count());
  }

  // Through a leaky mesh, a cell is inside if the lines along most axes say so. One that finds a leak has no say.
  void fill(const Seams& seams, int dimensions) {
    const int axes = seams.open_edges > 0 ? dimensions : 1;
    for (const FieldRange& part : parts_) {
      for (int axis = 0; axis < axes; ++axis) vote_along(part, axis, seams.is_oriented);
    }
    if (axes == 1) return;
    for (UInt8& votes : body_.holds) votes = votes > 1 ? 1 : 0;
  }

  // One cell that is taken can open the way for the next, however far, so every rank closes all the gaps.
  void seal(const std::vector<Cell>& links) {
    std::vector<Gap> gaps;
    for (const Cell& link : links) {
      for_each_piercing(mesh_, link, overlap(own_, body_.cells), [&](const Piercing& piercing) {
        if (!contains(own_, piercing.before) || !is_free(piercing.before) || !is_free(shifted(piercing.before, link)))
          return;
        Gap& gap = gaps.emplace_back(Gap{link, piercing, 0});
        for (int axes = 0; axes < 8; ++axes) gap.free_corners |= is_free(gap.corner(axes)) ? 1 << axes : 0;
      });
    }
    for (const Int64 number : close_gaps(parallel::concatenate(gaps), box_.extent)) {
      if (const Cell cell = numbered_cell(number, box_.extent); is_held(cell)) body_.holds[place_of(cell)] = 1;
    }
  }

  void find_cuts(const std::vector<Cell>& links) {
    for (const FieldRange& part : parts_) {
      const auto add = [&](const Cell& cell, const Cell& link, double way) {
        // Past a face, the link may be a periodic one.
        const Cell next = shifted(cell, link);
        if (contains(part, cell) && (!contains(box_, next) || holds(cell) != holds(next)))
          body_.cuts.push_back(cut::key(cell_number(cell, box_.extent), link) + std::lround(way * cut::whole_link));
      };
      for (const Cell& link : links) {
        for_each_piercing(mesh_, link, part, [&](const Piercing& piercing) {
          add(piercing.before, link, piercing.way);
          add(shifted(piercing.before, link), reversed(link), 1 - piercing.way);
        });
      }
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

  // Keeps the parts of the body that lie among some cells, which may wrap round the box.
  void narrow(int axis, const FieldRange& near) {
    const int size = box_.extent[axis];
    const int start = near.extent[axis] < size ? wrap(near.first[axis], size) : 0;
    std::vector<FieldRange> narrowed;
    for (const int first : {start, start - size}) {
      FieldRange slab = box_;
      slab.first[axis] = first;
      slab.extent[axis] = std::min(near.extent[axis], size);
      const FieldRange kept = overlap(slab, body_.cells);
      if (kept.count() == 0) continue;
      if (body_.held.extent[axis] == 0) body_.held.first[axis] = kept.first[axis] - body_.cells.first[axis];
      body_.held.extent[axis] += kept.extent[axis];
      for (const FieldRange& part : parts_) narrowed.push_back(overlap(slab, part));
    }
    parts_ = std::move(narrowed);
  }

  [[nodiscard]] Cell within_held(Cell cell) const {
    for (int axis = 0; axis < 3; ++axis)
      cell[axis] = wrap(cell[axis] - body_.cells.first[axis] - body_.held.first[axis], body_.cells.extent[axis]);
    return cell;
  }
  [[nodiscard]] Int64 place_of(const Cell& cell) const { return cell_number(within_held(cell), body_.held.extent); }
  [[nodiscard]] bool is_held(const Cell& cell) const {
    return contains(body_.cells, cell) && contains({.extent = body_.held.extent}, within_held(cell));
  }
  [[nodiscard]] bool holds(const Cell& cell) const { return is_held(cell) && body_.holds[place_of(cell)] != 0; }
  [[nodiscard]] bool is_free(const Cell& cell) const { return is_held(cell) && !holds(cell); }

  // Counting windings joins shells that overlap. It needs all triangles to face one way; counting crossings does not.
  void vote_along(const FieldRange& part, int axis, bool by_winding) {
    Cell link{};
    link[axis] = 1;
    std::vector<Entry> entries;
    for_each_piercing(mesh_, link, part, [&](const Piercing& piercing) {
      Cell start = piercing.before;
      start[axis] = part.first[axis];
      entries.push_back({place_of(start), std::clamp(piercing.before[axis] + 1 - start[axis], 0, part.extent[axis]),
                         piercing.facing});
    });
    std::ranges::sort(entries, {}, [](const Entry& entry) { return std::pair(entry.line, entry.first_beyond); });

    const Int64 stride = cell_number(link, body_.held.extent);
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
  FieldRange own_;
  Body body_{};
  std::vector<FieldRange> parts_;  // the cells that are held
};

}  // namespace

Body voxelise(const Mesh& mesh, const Seams& seams, const Grid& grid, int layers, const std::vector<Cell>& links,
              bool blocks) {
  Voxeliser voxeliser(mesh, grid, layers);
  voxeliser.fill(seams, static_cast<int>(std::ranges::count(links, 1, length_squared)));
  if (blocks) voxeliser.seal(links);
  voxeliser.find_cuts(links);
  return voxeliser.take();
}

}  // namespace sim::lattice
