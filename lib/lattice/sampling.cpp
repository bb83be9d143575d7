#include "lattice/sampling.hpp"

#include <fmt/core.h>

#include <cmath>

#include "formula/derivative.hpp"
#include "formula/rewrite.hpp"

namespace sim::lattice {
namespace {

using Point = std::array<double, 3>;

Point moved(Point from, const Point& direction, double distance) {
  for (int axis = 0; axis < 3; ++axis) from.at(axis) += distance * direction.at(axis);
  return from;
}

// Where a condition holds.
struct Shape {
  Expression where;

  [[nodiscard]] bool holds(const Point& point) const { return where.evaluate({.variables = point}) != 0; }

  [[nodiscard]] bool holds_either_way(const Point& point, const Point& direction, double distance) const {
    return holds(moved(point, direction, distance)) && holds(moved(point, direction, -distance));
  }

  // Just inside the surface that lies between the two.
  [[nodiscard]] Point surface_between(Point inside, const Point& outside) const {
    const Point across = moved(outside, inside, -1);
    for (int halvings = 1; halvings <= 30; ++halvings) {
      if (const Point next = moved(inside, across, std::ldexp(1, -halvings)); holds(next)) inside = next;
    }
    return inside;
  }

  // To within a degree: from just inside, the way out is then far longer in this direction than along some axis.
  [[nodiscard]] bool is_tangent(const Point& point, const Point& direction) const {
    double depth = 1e-11;
    const auto stays_along = [&](const Point& axis) { return holds_either_way(point, axis, depth); };
    while (depth < 1 && std::ranges::all_of(std::array<Point, 3>{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, stays_along))
      depth *= 2;
    return holds_either_way(point, direction, 64 * depth);
  }
};

}  // namespace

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

bool Sampler::slides(const VectorFormula& velocity) const {
  if (reads_file() || uses_slot(where_, slot::draws)) return false;
  const Shape shape{where_};
  std::vector<double> variables;
  std::vector<Point> inside;
  std::vector<Point> outside;
  // A small mask takes more samples to find.
  const Int64 most = std::min<Int64>(4 * grid_.cells(), 64 * Int64{samples});
  for (int sample = 0; sample < samples || (sample < most && (inside.empty() || outside.empty())); ++sample) {
    draw(sample, variables);
    const Point point{variables[0], variables[1], variables[2]};
    (shape.holds(point) ? inside : outside).push_back(point);
  }
  if (outside.empty() || inside.empty()) return false;

  constexpr int tries = 256;
  int moving = 0;
  int crossing = 0;
  for (int sample = 0; sample < tries; ++sample) {
    const Point point = shape.surface_between(inside[sample % inside.size()], outside[sample % outside.size()]);
    const formula::Context context = draw(sample, variables);
    std::ranges::copy(point, variables.begin());
    const Point own{velocity[0].evaluate(context), velocity[1].evaluate(context), velocity[2].evaluate(context)};
    const double speed = std::hypot(own[0], own[1], own[2]);
    if (speed == 0) continue;
    ++moving;
    crossing += shape.is_tangent(point, moved({}, own, 1 / speed)) ? 0 : 1;
  }
  // A few land on an edge, which has no tangent.
  return 50 * crossing < moving;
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
