#pragma once

#include "ensemble/kernels/gravity.hpp"

// An integrator is a struct of `bodies` and `common`, which hold all that one step leaves to the next. `start` fills
// them in from the bodies' motions, and `step(gravity, h, active)` takes one step. An adaptive one also has
// `next_step`, and its `step` returns whether the step stood.
namespace sim::ensemble {

template <class Real>
struct NothingInCommon {
  Real unused;
};

template <class Gravity, class BodyType, class Common = NothingInCommon<typename Gravity::Real>>
struct Method {
  using Body = BodyType;
  static constexpr bool is_adaptive = false;

  typename Gravity::template Own<Body> bodies;
  Common common;

  [[nodiscard]] auto from_star(const Gravity& gravity) const { return gravity.from_star(bodies); }
};

}  // namespace sim::ensemble
