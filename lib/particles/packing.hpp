#pragma once

#include "particles/properties.hpp"

namespace sim::particles {

// Adds the particles of one entry of `create`.
struct Packing {
  const scenario::Stage& stage;
  const scenario::Setting& entry;
  int type;
  Configuration& all;
  std::function<void(double more)> make_room;

  void add_crystal() const;
  void add_random() const;
  void add_chains() const;
};

// For formulas of a position, which see it wrapped into the box, and of an id.
HostParticle particle_at(const scenario::Box& box, const Point& position, int id);

}  // namespace sim::particles
