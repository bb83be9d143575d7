#include "particles/packing.hpp"

#include <fmt/core.h>

#include <cmath>

#include "formula/bounds.hpp"
#include "particles/walks.hpp"

namespace sim::particles {
namespace {

using scenario::Setting;

// In shares of a unit cell, set off from its faces so that no site lies on a wall.
std::vector<Point> unit_cell(const Setting& crystal, int dimensions) {
  if (crystal.is("sc")) return {{0.5, 0.5, 0.5}};
  if (crystal.is("hex") && dimensions == 2) return {{0.25, 0.25}, {0.75, 0.75}};
  if (dimensions == 2) crystal.fail("must be sc or hex in 2-D");
  if (crystal.is("bcc")) return {{0.25, 0.25, 0.25}, {0.75, 0.75, 0.75}};
  if (crystal.is("fcc")) return {{0.25, 0.25, 0.25}, {0.75, 0.75, 0.25}, {0.75, 0.25, 0.75}, {0.25, 0.75, 0.75}};
  return {{0.25, 1.0 / 12, 0.25}, {0.75, 7.0 / 12, 0.25}, {0.25, 5.0 / 12, 0.75}, {0.75, 11.0 / 12, 0.75}};
}

}  // namespace

Confines::Confines(const Packing& packing) : box_(*packing.all.box) {
  formula::Scope scope(&packing.stage.constants());
  define_id(scope);
  define_position(scope);
  if (packing.entry["where"].is_given()) where_ = packing.entry["where"].condition(scope);
}

bool Confines::allow(const Point& point, double trial) const {
  for (int axis = 0; axis < box_.dimensions; ++axis) {
    const double offset = point.at(axis) - box_.origin.at(axis);
    if (!box_.periodic.at(axis) && (offset < 0 || offset > box_.size.at(axis))) return false;
  }
  if (!where_) return true;
  HostParticle particle = particle_at(box_, point, 0);
  particle[id_slot] = trial;
  return where_->evaluate({.variables = particle}) != 0;
}

bool Confines::may_allow(const Point& low, const Point& high) const {
  const auto along = [&](int axis) { return std::pair{axis, formula::Bounds{low.at(axis), high.at(axis)}}; };
  return !where_ || formula::bounds_of(*where_, {along(0), along(1), along(2)}).high != 0;
}

// Ever thinner slabs are shaved off each face.
scenario::Box Confines::bounding_box() const {
  constexpr int halvings = 24;
  scenario::Box box = box_;
  for (int axis = 0; axis < box.dimensions && where_; ++axis) {
    for (int turn = 0; turn < 2 * halvings; ++turn) {
      const bool is_low_face = turn < halvings;
      const double thickness = std::ldexp(box_.size.at(axis), -1 - turn % halvings);
      if (thickness >= box.size.at(axis)) continue;
      Point low = box.origin;
      Point high;
      std::ranges::transform(box.origin, box.size, high.begin(), std::plus{});
      (is_low_face ? high : low).at(axis) = is_low_face ? low.at(axis) + thickness : high.at(axis) - thickness;
      if (may_allow(low, high)) continue;
      box.size.at(axis) -= thickness;
      if (is_low_face) box.origin.at(axis) += thickness;
    }
  }
  return box;
}

HostParticle particle_at(const scenario::Box& box, const Point& position, int id) {
  HostParticle particle{};
  for (int axis = 0; axis < box.dimensions; ++axis) {
    const double images =
        box.periodic.at(axis) ? std::floor((position.at(axis) - box.origin.at(axis)) / box.size.at(axis)) : 0;
    particle.at(axis) = position.at(axis) - images * box.size.at(axis);
  }
  particle[id_slot] = id;
  return particle;
}

void Packing::add_crystal() const {
  const scenario::Box& box = *all.box;
  const std::vector<Point> cell = unit_cell(entry["crystal"], box.dimensions);
  const std::vector<Setting> counts = entry["repeat"].items();
  std::array<Int64, 3> repeat{1, 1, 1};
  for (std::size_t axis = 0; axis < std::min(counts.size(), repeat.size()); ++axis)
    repeat.at(axis) = counts[axis].integer(stage.constants(), 1, 1'000'000);
  if (std::ssize(counts) != box.dimensions && (counts.size() != 3 || repeat[2] != 1)) {
    entry["repeat"].fail(fmt::format("needs {} numbers: the unit cells along each axis", box.dimensions));
  }
  const Int64 sites = repeat[0] * repeat[1] * repeat[2] * std::ssize(cell);
  // How many a `where` keeps is only known afterwards.
  if (!entry["where"].is_given() || sites > most_particles) make_room(static_cast<double>(sites));
  const Confines confines(*this);
  const auto point_in = [&](Int64 number, const Point& shares) {
    Point point{};
    for (int axis = 0; axis < box.dimensions; number /= repeat.at(axis++)) {
      const double place = static_cast<double>(number % repeat.at(axis)) + shares.at(axis);
      point.at(axis) = box.origin.at(axis) + place * box.size.at(axis) / static_cast<double>(repeat.at(axis));
    }
    return point;
  };
  // Runs of unit cells are halved until `where` rules them out, so that a drop in an empty box costs only its own size.
  // A run is of whole planes, of whole rows in one plane, or of cells in one row.
  const std::function<void(Int64, Int64)> fill = [&](Int64 first, Int64 end) {
    constexpr Int64 shortest_run = 64;
    if (!confines.may_allow(point_in(first, {}), point_in(end - 1, {1, 1, 1}))) return;
    if (const Int64 length = end - first; length > shortest_run) {
      const Int64 plane = repeat[0] * repeat[1];
      const Int64 unit = length > plane ? plane : length > repeat[0] ? repeat[0] : 1;
      const Int64 middle = first + length / unit / 2 * unit;
      fill(first, middle);
      return fill(middle, end);
    }
    for (Int64 site = first * std::ssize(cell); site < end * std::ssize(cell); ++site) {
      const Point point = point_in(site / std::ssize(cell), cell[site % cell.size()]);
      if (confines.allow(point, static_cast<double>(site))) all.add(type, point);
    }
  };
  fill(0, sites / std::ssize(cell));
}

void Packing::add_random() const {
  const auto count = static_cast<int>(entry["random"].integer(stage.constants(), 0, most_particles));
  make_room(count);
  take_walks(*this, {count, 1, 0}, [&](std::span<const Point> only) { all.add(type, only.front()); });
}

void Packing::add_chains() const {
  const auto chains = static_cast<int>(entry["chains"].integer(stage.constants(), 0, most_particles));
  const auto length = static_cast<int>(entry["length"].integer(stage.constants(), 1, most_particles));
  const double spacing = entry["spacing"].positive(stage.constants());
  if (entry["min_distance"].is_given() && entry["min_distance"].number(stage.constants()) > spacing)
    entry["min_distance"].fail("cannot be more than 'spacing'");
  make_room(static_cast<double>(chains) * length);
  std::map<int, int> kinds;
  for (const int part : term_parts) {
    const std::string key = std::array{"bond", "angle", "dihedral"}.at(part - 1);
    if (entry[key].is_given())
      kinds[part] = find_named(entry[key], all.terms.at(part).kind_names, "kind under particles." + key + "s");
  }

  take_walks(*this, {chains, length, spacing}, [&](std::span<const Point> members) {
    const int first = all.total();
    for (const Point& point : members) all.add(type, point, all.chain_count);
    ++all.chain_count;
    for (const auto& [part, kind] : kinds) {
      for (int id = first; id + part < all.total(); ++id) {
        const std::array ids{id, id + 1, id + 2, id + 3};
        all.add_term(kind, std::span(ids).first(part + 1));
      }
    }
  });
}

}  // namespace sim::particles
