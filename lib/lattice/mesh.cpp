#include "lattice/mesh.hpp"

#include <algorithm>
#include <cmath>

namespace sim::lattice {
namespace {

__extension__ using Wide = __int128;

// As seen along the lines, which lie at whole units of u and v.
struct Projected {
  Int64 u;
  Int64 v;
  Int64 depth;
};

Wide twice_area(const Projected& a, const Projected& b, Int64 u, Int64 v) {
  return Wide{b.u - a.u} * (v - a.v) - Wide{b.v - a.v} * (u - a.u);
}

Int64 line_at_or_below(Int64 coordinate) { return coordinate >> 16; }
Int64 line_at_or_above(Int64 coordinate) { return -line_at_or_below(-coordinate); }

// The lines of one row that can meet a triangle, with some to spare.
std::pair<double, double> span_of_row(const std::array<Projected, 3>& corners, Int64 v) {
  std::pair span{Mesh::reach * 4, -Mesh::reach * 4};
  for (int i = 0; i < 3; ++i) {
    const Projected& a = corners.at(i);
    const Projected& b = corners.at((i + 1) % 3);
    if (a.v == b.v || v < std::min(a.v, b.v) || v > std::max(a.v, b.v)) continue;
    const double share = static_cast<double>(v - a.v) / static_cast<double>(b.v - a.v);
    const double u = (static_cast<double>(a.u) + share * static_cast<double>(b.u - a.u)) / Mesh::unit;
    span = {std::min(span.first, u - 1e-3), std::max(span.second, u + 1e-3)};
  }
  return span;
}

// The depth at which a line meets a triangle whose corners run anticlockwise. A line on an edge is taken to lie just
// above it in u and v, so that it meets one of the edge's two triangles.
std::optional<double> depth_at(const std::array<Projected, 3>& corners, Int64 u, Int64 v) {
  double total = 0;
  double rise = 0;
  for (int i = 0; i < 3; ++i) {
    const Projected& a = corners.at((i + 1) % 3);
    const Projected& b = corners.at((i + 2) % 3);
    const Wide area = twice_area(a, b, u, v);
    if (area < 0 || (area == 0 && (b.v > a.v || (b.v == a.v && b.u < a.u)))) return std::nullopt;
    total += static_cast<double>(area);
    rise += static_cast<double>(area) * static_cast<double>(corners.at(i).depth - corners[0].depth);
  }
  return (static_cast<double>(corners[0].depth) + rise / total) / Mesh::unit;
}

UInt64 scramble(UInt64 bits) {
  bits = (bits ^ bits >> 31) * 0x9E3779B97F4A7C15ULL;
  return (bits ^ bits >> 29) * 0xD6E8FEB86659FD93ULL;
}

// A digest of an edge whichever way it runs, and then a bit for the way.
UInt64 edge_key(const Mesh::Point& from, const Mesh::Point& to) {
  UInt64 key = 0;
  for (const Mesh::Point& end : {std::min(from, to), std::max(from, to)}) {
    for (const Int64 coordinate : end) key = scramble(key + static_cast<UInt64>(coordinate) + 1);
  }
  return (key & ~UInt64{1}) | (from < to ? 1 : 0);
}

template <class Body>
void for_each_edge(const Mesh& mesh, Body body) {
  for (const auto& triangle : mesh.triangles) {
    for (int i = 0; i < 3; ++i) {
      if (triangle.at(i) != triangle.at((i + 1) % 3))
        body(triangle.at(i), edge_key(triangle.at(i), triangle.at((i + 1) % 3)));
    }
  }
}

}  // namespace

void for_each_piercing(const Mesh& mesh, const Cell& link, const FieldRange& cells,
                       const std::function<void(const Piercing&)>& body) {
  const int a = link[0] != 0 ? 0 : link[1] != 0 ? 1 : 2;
  const int b = (a + 1) % 3;
  const int c = (a + 2) % 3;
  const auto lines_along = [&](int axis) {
    const int shear = link[axis] * link[a];
    const auto [least, most] = std::minmax({shear * cells.first[a], shear * (cells.first[a] + cells.extent[a] - 1)});
    return std::pair<Int64, Int64>{cells.first[axis] - most, cells.first[axis] + cells.extent[axis] - 1 - least};
  };
  const auto [first_u, last_u] = lines_along(b);
  const auto [first_v, last_v] = lines_along(c);

  for (const auto& triangle : mesh.triangles) {
    std::array<Projected, 3> corners{};
    std::ranges::transform(triangle, corners.begin(), [&](const Mesh::Point& point) {
      const Int64 depth = point.at(a) * link[a];
      return Projected{point.at(b) - depth * link[b], point.at(c) - depth * link[c], depth};
    });
    const auto [low, high] = std::minmax({corners[0].v, corners[1].v, corners[2].v});
    const Wide area = twice_area(corners[0], corners[1], corners[2].u, corners[2].v);
    if (area == 0) continue;
    if (area < 0) std::swap(corners[1], corners[2]);
    for (Int64 v = std::max(first_v, line_at_or_above(low)); v <= std::min(last_v, line_at_or_below(high)); ++v) {
      const auto [left, right] = span_of_row(corners, v * Mesh::unit);
      const Int64 end = std::min(last_u, static_cast<Int64>(std::floor(right)));
      for (Int64 u = std::max(first_u, static_cast<Int64>(std::ceil(left))); u <= end; ++u) {
        const std::optional<double> depth = depth_at(corners, u * Mesh::unit, v * Mesh::unit);
        if (!depth) continue;
        const int steps = static_cast<int>(std::ceil(*depth)) - 1;
        Piercing piercing{.way = *depth - steps, .facing = area > 0 ? 1 : -1};
        piercing.before[a] = steps * link[a];
        piercing.before[b] = static_cast<int>(u) + steps * link[b];
        piercing.before[c] = static_cast<int>(v) + steps * link[c];
        body(piercing);
      }
    }
  }
}

Seams check_seams(const Mesh& mesh) {
  // In a closed and oriented mesh all edges cancel, and this spares the sorting.
  UInt64 balance = 0;
  for_each_edge(mesh,
                [&](const Mesh::Point& /*start*/, UInt64 key) { balance += (key & 1) != 0 ? key >> 1 : -(key >> 1); });
  if (balance == 0) return {};

  std::vector<UInt64> edges;
  for_each_edge(mesh, [&](const Mesh::Point& /*start*/, UInt64 key) { edges.push_back(key >> 1); });
  std::ranges::sort(edges);
  Seams seams{.is_oriented = false};
  UInt64 open = 0;
  for (std::size_t i = 0; i < edges.size(); ++i) {
    if (i + 1 < edges.size() && edges[i] == edges[i + 1]) {
      ++i;
    } else {
      ++seams.open_edges;
      open = edges[i];
    }
  }
  for_each_edge(mesh, [&](const Mesh::Point& start, UInt64 key) {
    if (key >> 1 == open) seams.one_open_edge = start;
  });
  return seams;
}

}  // namespace sim::lattice
