#include "particles/medium.hpp"

#include "formula/rewrite.hpp"

namespace sim::particles {

using formula::Expression;

bool are_carried(const scenario::Stage& stage) {
  const scenario::Setting method = stage["particles"]["coupling"]["method"];
  return method.is("tracer") || method.is("immersed_boundary");
}

int read_substeps(const scenario::Stage& stage) {
  constexpr int most_substeps = 10000;
  return static_cast<int>(stage["particles"]["coupling"]["substeps"].integer(stage.constants(), 1, most_substeps));
}

Expression on_scenario_clock(const Expression& value, const scenario::Stage& stage) {
  const int substeps = read_substeps(stage);
  if (substeps == 1) return value;
  return formula::substitute(value, [substeps](const Expression& part) -> std::optional<Expression> {
    if (part->kind != Expression::Kind::uniform) return std::nullopt;
    return Expression::uniform(
        [=](const formula::Context& now) { return part.evaluate({.step = now.step * substeps}); });
  });
}

}  // namespace sim::particles
