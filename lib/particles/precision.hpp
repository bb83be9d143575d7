#pragma once

#include "particles/physics.hpp"

namespace sim::particles {

// How far particles go along one axis in a step, by the slowest and the fastest type. 0 where that is not known.
struct Pace {
  double slowest;
  double fastest;
  double faintest_change = 1;  // the least share of a velocity that friction or an outside force makes in a step
};

std::vector<Pace> estimate_paces(const std::deque<Physics>& stages, const Properties& properties);

struct Precision {
  bool is_double;
  std::string reason;
};

Precision choose_precision(const std::deque<Physics>& stages, const std::vector<Pace>& paces,
                           bool is_edited_by_kernels);

}  // namespace sim::particles
