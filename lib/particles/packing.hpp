#pragma once

#include "particles/crowd.hpp"
#include "particles/properties.hpp"

namespace sim::particles {

// Adds the particles of one entry of `create`.
struct Packing {
  const scenario::Stage& stage;
  const scenario::Setting& entry;
  int type;
  Configuration& all;
  Crowds& crowds;
  std::function<void(double more)> make_room;

  void add_crystal() const;
  void add_random() const;
  void add_chains() const;
};

// The places that the walls and an entry's `where` allow.
class Confines {
 public:
  explicit Confines(const Packing& packing);

  // `trial` tells a random `where` apart from others for the same particle.
  [[nodiscard]] bool allow(const Point& point, double trial) const;
  // False only if `where` holds nowhere between two corners.
  [[nodiscard]] bool may_allow(const Point& low, const Point& high) const;
  // Holds all that is allowed.
  [[nodiscard]] scenario::Box bounding_box() const;

 private:
  const scenario::Box& box_;
  std::optional<Expression> where_;
};

// For formulas of a position, which see it wrapped into the box, and of an id.
HostParticle particle_at(const scenario::Box& box, const Point& position, int id);

}  // namespace sim::particles
