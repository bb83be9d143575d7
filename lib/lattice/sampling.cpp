#include "lattice/sampling.hpp"

#include <fmt/core.h>

#include <cmath>

namespace sim::lattice {

Sampler Sampler::within(const Expression& where) const {
  Sampler narrowed = *this;
  narrowed.where_ = where;
  return narrowed;
}

Sampler Sampler::on_face(int face) const {
  Sampler narrowed = *this;
  narrowed.face_ = face;
  return narrowed;
}

std::optional<Range> Sampler::range(const Expression& value, const scenario::Setting& setting) const {
  if (value.is_constant()) return Range{value->value, value->value};
  constexpr int samples = 4096;
  // Multiples of these, modulo 1, fill a four-dimensional cube evenly.
  constexpr std::array<double, 4> strides{0.8566748838545029, 0.7338918566271260, 0.6287067210378087,
                                          0.5385972572236101};

  std::optional<Range> found;
  for (int sample = 0; sample < samples; ++sample) {
    const auto pick = [&](int axis, double count) {
      return std::floor(std::fmod(sample * strides.at(axis), 1) * count);
    };
    std::array<double, 4> variables{0, 0, 0, static_cast<double>(sample)};
    for (int axis = 0; axis < 3; ++axis) variables.at(axis) = pick(axis, grid_.size[axis]) + 0.5;
    if (face_ >= 0) variables.at(face_ / 2) = face_ % 2 == 0 ? 0 : grid_.size[face_ / 2];
    const formula::Context context{pick(3, static_cast<double>(steps_ + 1)), variables};
    if (value->varies_by_element && where_.evaluate(context) == 0) continue;

    const double number = value.evaluate(context);
    if (!std::isfinite(number)) {
      const auto at = [&](int axis) { return grid_.box.origin.at(axis) + variables.at(axis) * grid_.spacing; };
      setting.fail(fmt::format("must be finite, but it comes to {} at x = {:.6g}, y = {:.6g}{}, step {}", number, at(0),
                               at(1), grid_.dimensions() == 3 ? fmt::format(", z = {:.6g}", at(2)) : "", context.step));
    }
    found = found ? Range{std::min(found->least, number), std::max(found->most, number)} : Range{number, number};
  }
  return found;
}

double Sampler::longest(const VectorFormula& vector, const scenario::Setting& setting) const {
  const Expression length = Expression::call("hypot", {Expression::call("hypot", {vector[0], vector[1]}), vector[2]});
  return range(length, setting).value_or(Range{}).most;
}

}  // namespace sim::lattice
