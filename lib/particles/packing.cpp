#include "particles/packing.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "formula/bounds.hpp"
#include "particles/crowd.hpp"
#include "particles/kernels/noise.hpp"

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

// Finds places that meet an entry's `where` and `min_distance`.
class Placer {
 public:
  Placer(const Packing& packing, double count)
      : packing_(packing), box_(*packing.all.box), tries_left_(2e6 + 1000 * count) {
    formula::Scope scope(&packing.stage.constants());
    define_id(scope);
    define_position(scope);
    if (packing.entry["where"].is_given()) where_ = packing.entry["where"].condition(scope);
    const Setting least = packing.entry["min_distance"];
    if (!least.is_given() || least.number(scope) == 0) return;
    // Each place depends on all those before it, so every rank must know them until the entry is done.
    points_ = parallel::concatenate(packing.all.positions);
    crowd_.emplace(box_, least.positive(scope), points_, packing.all.total() + count);
  }

  // `trial` tells a random `where` apart from others for the same particle.
  [[nodiscard]] bool allows(const Point& point, Int64 trial) const {
    for (int axis = 0; axis < box_.dimensions; ++axis) {
      const double offset = point.at(axis) - box_.origin.at(axis);
      if (!box_.periodic.at(axis) && (offset < 0 || offset > box_.size.at(axis))) return false;
    }
    if (where_) {
      HostParticle particle = particle_at(box_, point, 0);
      particle[id_slot] = static_cast<double>(trial);
      if (where_->evaluate({.variables = particle}) == 0) return false;
    }
    return !crowd_ || crowd_->has_room(point);
  }

  // False only if `where` holds nowhere between two corners.
  [[nodiscard]] bool may_allow(const Point& low, const Point& high) const {
    const auto along = [&](int axis) { return std::pair{axis, formula::Bounds{low.at(axis), high.at(axis)}}; };
    return !where_ || formula::bounds_of(*where_, {along(0), along(1), along(2)}).high != 0;
  }

  bool try_add(const Point& point) {
    if (--tries_left_ < 0) {
      packing_.entry.fail(
          fmt::format("found no room for particle {}. Lower the count or 'min_distance', or widen 'where'; a crystal "
                      "packs tighter.",
                      packing_.all.total() + pending_));
    }
    if (!allows(point, draws_)) return false;
    points_.push_back(point);
    ++pending_;
    if (crowd_) crowd_->add_last();
    return true;
  }

  [[nodiscard]] const Point& last() const { return points_.back(); }

  // These two are for the places found since either was called.
  void keep(int chain = -1) {
    for (const Point& point : std::span(points_).last(std::exchange(pending_, 0)))
      packing_.all.add(packing_.type, point, chain);
    if (!crowd_) points_.clear();
  }

  void forget() {
    for (; pending_ > 0; --pending_, points_.pop_back()) {
      if (crowd_) crowd_->remove_last();
    }
  }

  Point anywhere() {
    const auto noise = draw();
    Point point{};
    for (int axis = 0; axis < box_.dimensions; ++axis)
      point.at(axis) = box_.origin.at(axis) + (noise.centred(axis) + 0.5) * box_.size.at(axis);
    return point;
  }

  Point any_direction() {
    const auto noise = draw();
    const double z = box_.dimensions == 3 ? 2 * noise.centred(0) : 0;
    const double angle = 2 * std::numbers::pi * noise.centred(1);
    return {std::sqrt(1 - z * z) * std::cos(angle), std::sqrt(1 - z * z) * std::sin(angle), z};
  }

 private:
  Noise<Lanes<double, 1>> draw() {
    return {static_cast<UInt32>(packing_.stage.seed()), creation_site, ++draws_, first_id_};
  }

  const Packing& packing_;
  const scenario::Box& box_;
  UInt64 first_id_ = packing_.all.total();
  double tries_left_;
  Int64 draws_ = 0;
  std::optional<Expression> where_;
  std::vector<Point> points_;
  int pending_ = 0;
  std::optional<Crowd> crowd_;
};

// A vector of one entry, for each of its chains.
class PerChain {
 public:
  PerChain(const Packing& packing, const char* key) : setting_(packing.entry[key]) {
    if (!setting_.is_given()) return;
    formula::Scope scope(&packing.stage.constants());
    scope.define("chain", "the chain's number within this entry", id_variable());
    scope.set_draws(formula::DrawKey{packing.stage.seed(), id_variable(), position_variable(0)});
    components_ = scenario::read_vector(setting_, packing.all.box->dimensions, scope);
  }

  [[nodiscard]] std::optional<Point> operator()(int chain, int attempt) const {
    if (!setting_.is_given()) return std::nullopt;
    HostParticle values{static_cast<double>(attempt)};
    values[id_slot] = chain;
    Point point;
    std::ranges::transform(components_, point.begin(),
                           [&](const Expression& one) { return one.evaluate({.variables = values}); });
    if (!std::isfinite(point[0] + point[1] + point[2])) setting_.fail(fmt::format("is not finite for chain {}", chain));
    return point;
  }

 private:
  Setting setting_;
  std::array<Expression, 3> components_;
};

bool grow_chain(const Packing& packing, Placer& placer, int length, double spacing, const Point& start,
                const std::optional<Point>& straight) {
  constexpr int tries_per_link = 50;
  if (!placer.try_add(start)) return false;
  for (int made = 1, failures = 0; made < length;) {
    const Point direction = straight ? *straight : placer.any_direction();
    const double norm = std::hypot(direction[0], direction[1], direction[2]);
    if (norm == 0) packing.entry["direction"].fail("cannot be zero");
    Point next = straight ? start : placer.last();
    for (int axis = 0; axis < 3; ++axis) next.at(axis) += (straight ? made : 1) * spacing * (direction.at(axis) / norm);
    if (placer.try_add(next)) {
      ++made;
      failures = 0;
    } else if (straight || ++failures == tries_per_link) {
      return false;
    }
  }
  return true;
}

}  // namespace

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
  const Placer placer(*this, 0);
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
    if (!placer.may_allow(point_in(first, {}), point_in(end - 1, {1, 1, 1}))) return;
    if (const Int64 length = end - first; length > shortest_run) {
      const Int64 plane = repeat[0] * repeat[1];
      const Int64 unit = length > plane ? plane : length > repeat[0] ? repeat[0] : 1;
      const Int64 middle = first + length / unit / 2 * unit;
      fill(first, middle);
      return fill(middle, end);
    }
    for (Int64 site = first * std::ssize(cell); site < end * std::ssize(cell); ++site) {
      const Point point = point_in(site / std::ssize(cell), cell[site % cell.size()]);
      if (placer.allows(point, site)) all.add(type, point);
    }
  };
  fill(0, sites / std::ssize(cell));
}

void Packing::add_random() const {
  const auto count = static_cast<double>(entry["random"].integer(stage.constants(), 0, most_particles));
  make_room(count);
  Placer placer(*this, count);
  for (const double end = all.total() + count; all.total() < end; placer.keep()) placer.try_add(placer.anywhere());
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

  const PerChain start(*this, "start");
  const PerChain direction(*this, "direction");
  Placer placer(*this, static_cast<double>(chains) * length);
  for (int chain = 0; chain < chains; ++chain, ++all.chain_count) {
    const int first = all.total();
    for (int attempt = 0; !grow_chain(*this, placer, length, spacing, start(chain, attempt).value_or(placer.anywhere()),
                                      direction(chain, attempt));
         ++attempt) {
      placer.forget();
    }
    placer.keep(all.chain_count);
    for (const auto& [part, kind] : kinds) {
      for (int id = first; id + part < all.total(); ++id) {
        const std::array ids{id, id + 1, id + 2, id + 3};
        all.add_term(kind, std::span(ids).first(part + 1));
      }
    }
  }
}

}  // namespace sim::particles
