#include "lattice/sampling.hpp"

#include <fmt/core.h>

#include <cmath>

#include "formula/derivative.hpp"
#include "formula/rewrite.hpp"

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

void Sampler::vary(int slot, const Range& range) {
  ranges_.resize(std::max<std::size_t>(ranges_.size(), slot + 1));
  ranges_[slot] = range;
}

formula::Context Sampler::draw(int sample, std::vector<double>& variables) const {
  // Multiples of these, modulo 1, fill a four-dimensional cube evenly.
  constexpr std::array<double, 4> strides{0.8566748838545029, 0.7338918566271260, 0.6287067210378087,
                                          0.5385972572236101};
  const auto pick = [&](double stride, double count) {
    return std::floor((sample * stride - std::floor(sample * stride)) * count);
  };
  variables.resize(ranges_.size());
  for (int axis = 0; axis < 3; ++axis) variables[axis] = pick(strides.at(axis), grid_.size[axis]) + 0.5;
  if (face_ >= 0) variables[face_ / 2] = face_ % 2 == 0 ? 0 : grid_.size[face_ / 2];
  variables[slot::draws] = sample;
  constexpr double levels = 16;
  for (std::size_t i = slot::first_velocity; i < ranges_.size(); ++i) {
    const double level = ranges_[i].width() == 0 ? 0 : pick(std::cbrt(static_cast<double>(i) - 2.5), levels + 1);
    variables[i] = ranges_[i].least + ranges_[i].width() * level / levels;
  }
  return {pick(strides[3], static_cast<double>(steps_ + 1)), variables};
}

double Sampler::share() const {
  std::vector<double> variables;
  double inside = 0;
  for (int sample = 0; sample < samples; ++sample) inside += where_.evaluate(draw(sample, variables));
  return inside / samples;
}

Range Sampler::positive_range(const Expression& value, const scenario::Setting& setting) const {
  const Range found = range(value, setting);
  if (found.least <= 0) setting.fail(fmt::format("must be positive, but it comes to {}", found.least));
  return found;
}

Range Sampler::range(const Expression& value, const scenario::Setting& setting) const {
  if (value.is_constant()) return {value->value, value->value};
  Range found = Range::empty();
  std::vector<double> variables;
  for (int sample = 0; sample < samples; ++sample) {
    const formula::Context context = draw(sample, variables);
    if (value->varies_by_element && where_.evaluate(context) == 0) continue;

    const double number = value.evaluate(context);
    if (!std::isfinite(number)) {
      const auto at = [&](int axis) { return grid_.box.origin.at(axis) + variables.at(axis) * grid_.spacing; };
      setting.fail(fmt::format("must be finite, but it comes to {} at x = {:.6g}, y = {:.6g}{}, step {}", number, at(0),
                               at(1), grid_.dimensions() == 3 ? fmt::format(", z = {:.6g}", at(2)) : "", context.step));
    }
    found.include({number, number});
  }
  return found;
}

double Sampler::longest(const VectorFormula& vector, const scenario::Setting& setting) const {
  const Expression length = Expression::call("hypot", {Expression::call("hypot", {vector[0], vector[1]}), vector[2]});
  return range(length, setting).magnitude();
}

double Sampler::feedback(std::span<const Expression> rates, int first, const scenario::Setting& setting) const {
  const auto steepest = [&](int of, int along) {
    const Expression variable = Expression::variable("", first + along);
    const Expression rate = formula::substitute(rates[of], [&](const Expression& part) {
      const bool is_it = part->kind == Expression::Kind::variable && part->slot == variable->slot;
      return is_it ? std::optional(variable) : std::nullopt;
    });
    // A root is infinitely steep at 0, and no step is short enough for that.
    const Expression slope = Expression::call("abs", {formula::derivative(rate, variable)});
    return range(choose(Expression::call("<", {slope, std::numeric_limits<double>::max()}), slope, 0), setting)
        .magnitude();
  };
  double fastest = 0;
  for (int i = 0; i < std::ssize(rates); ++i) {
    for (int j = 0; j <= i; ++j) fastest = std::max(fastest, std::sqrt(steepest(i, j) * steepest(j, i)));
  }
  return fastest;
}

}  // namespace sim::lattice
