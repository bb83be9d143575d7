#include "particles/surfaces.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "io/placement.hpp"
#include "io/stl_reader.hpp"

namespace sim::particles {
namespace {

using Facet = std::array<Point, 3>;

Point on_unit_sphere(const Point& point) {
  const double length = std::hypot(point[0], point[1], point[2]);
  return {point[0] / length, point[1] / length, point[2] / length};
}

// Eight faces lie in the octants, and a pair lies on each of the six edges that cross an axis.
std::vector<Facet> icosahedron() {
  const auto corner = [](int axis, double minor, double major) {
    Point point{};
    point.at((axis + 1) % 3) = minor;
    point.at((axis + 2) % 3) = major * std::numbers::phi;
    return on_unit_sphere(point);
  };
  std::vector<Facet> facets;
  for (int axis = 0; axis < 3; ++axis) {
    for (const double side : {-1, 1}) {
      for (const double wing : {-1, 1}) {
        facets.push_back(
            {corner(axis, side * wing, side), corner(axis, -side * wing, side), corner((axis + 1) % 3, side, wing)});
      }
    }
  }
  for (int octant = 0; octant < 8; ++octant) {
    const auto sign = [octant](int axis) { return (octant >> axis % 3 & 1) != 0 ? -1.0 : 1.0; };
    Facet& facet = facets.emplace_back();
    for (int axis = 0; axis < 3; ++axis) facet.at(axis) = corner(axis, sign(axis + 1), sign(axis + 2));
    if (sign(0) * sign(1) * sign(2) < 0) std::swap(facet[0], facet[1]);
  }
  return facets;
}

std::vector<Facet> quartered(const std::vector<Facet>& facets) {
  const auto middle = [](const Point& a, const Point& b) {
    return on_unit_sphere({a[0] + b[0], a[1] + b[1], a[2] + b[2]});
  };
  std::vector<Facet> finer;
  for (const auto& [a, b, c] : facets) {
    const Facet inner{middle(a, b), middle(b, c), middle(c, a)};
    finer.insert(finer.end(),
                 {inner, Facet{a, inner[0], inner[2]}, Facet{b, inner[1], inner[0]}, Facet{c, inner[2], inner[1]}});
  }
  return finer;
}

std::vector<Facet> read_facets(const scenario::Setting& entry, const formula::Scope& constants) {
  std::vector<Facet> facets;
  if (entry["mesh"].is_given()) {
    for (const io::Triangle& triangle : io::read_stl(entry["mesh"].text())) {
      std::ranges::transform(triangle, facets.emplace_back().begin(),
                             [](const io::Vertex& vertex) { return Point{vertex[0], vertex[1], vertex[2]}; });
    }
    return facets;
  }
  constexpr int most_subdivisions = 7;
  const scenario::Setting sphere = entry["sphere"];
  facets = icosahedron();
  for (auto left = sphere["subdivisions"].integer(constants, 0, most_subdivisions); left > 0; --left)
    facets = quartered(facets);
  const double radius = sphere["radius"].positive(constants);
  const Point stretch = io::read_point(sphere["stretch"], 3, constants);
  if (!(std::ranges::min(stretch) > 0)) sphere["stretch"].fail("must be three positive numbers");
  for (Facet& facet : facets) {
    for (Point& point : facet) {
      for (int axis = 0; axis < 3; ++axis) point.at(axis) *= radius * stretch.at(axis);
    }
  }
  return facets;
}

// Corners at the same place become one vertex. Vertices keep the order in which they first appear.
std::vector<Point> weld(const std::vector<Facet>& facets, std::vector<Surface::Triangle>& triangles) {
  std::vector<Point> vertices;
  std::map<Point, int> numbers;
  for (const Facet& facet : facets) {
    if (facet[0] == facet[1] || facet[1] == facet[2] || facet[2] == facet[0]) continue;
    std::ranges::transform(facet, triangles.emplace_back().begin(), [&](const Point& point) {
      const auto [known, is_new] = numbers.try_emplace(point, vertices.size());
      if (is_new) vertices.push_back(point);
      return known->second;
    });
  }
  return vertices;
}

void bond_edges(const Surface& surface, int first, Configuration& all) {
  const int kind = find_named(surface.entry["bond"], all.terms[1].kind_names, "kind under particles.bonds");
  const std::map<std::pair<int, int>, int> apexes = surface.apexes();
  for (const auto& [edge, apex] : apexes) {
    if (edge.first > edge.second && apexes.contains({edge.second, edge.first})) continue;
    all.add_term(kind, std::array{first + edge.first, first + edge.second});
  }
}

}  // namespace

std::map<std::pair<int, int>, int> Surface::apexes() const {
  std::map<std::pair<int, int>, int> all;
  for (const Triangle& triangle : triangles) {
    for (int i = 0; i < 3; ++i) all[{triangle.at(i), triangle.at((i + 1) % 3)}] = triangle.at((i + 2) % 3);
  }
  return all;
}

Point Surface::position(int copy, int corner) const {
  const Point& placed = corners[corner];
  return {placed[0] + shifts[copy][0], placed[1] + shifts[copy][1], placed[2] + shifts[copy][2]};
}

Surface add_surface(const scenario::Stage& stage, const scenario::Setting& entry, int type, Configuration& all,
                    const std::function<void(double more)>& make_room) {
  if (all.box->dimensions != 3) entry.fail("is a surface, which needs a 3-D box; in 2-D, make a ring of bonds");
  Surface surface{entry, all.total()};
  surface.corners = weld(read_facets(entry, stage.constants()), surface.triangles);
  if (surface.corners.empty()) entry["mesh"].fail("has no triangles");
  const io::Placement placement = io::read_placement(entry, stage.constants());
  for (Point& corner : surface.corners) corner = placement(corner);
  surface.shifts.resize(entry["copies"].is_given() ? 0 : 1);
  for (const scenario::Setting& shift : entry["copies"].items())
    surface.shifts.push_back(io::read_point(shift, 3, stage.constants()));
  make_room(static_cast<double>(surface.copies()) * surface.count());

  all.is_mesh.resize(all.chain_count);
  all.is_mesh.resize(all.chain_count + surface.copies(), 1);
  for (int copy = 0; copy < surface.copies(); ++copy, ++all.chain_count) {
    for (int corner = 0; corner < surface.count(); ++corner)
      all.add(type, surface.position(copy, corner), all.chain_count);
    if (entry["bond"].is_given()) bond_edges(surface, surface.first_of(copy), all);
  }
  return surface;
}

}  // namespace sim::particles
