#include "io/placement.hpp"

#include <cmath>

#include "scenario/box.hpp"

namespace sim::io {

Placement::Point Placement::operator()(const Point& point) const {
  const double along = axis[0] * point[0] + axis[1] * point[1] + axis[2] * point[2];
  Point placed{};
  for (int a = 0; a < 3; ++a) {
    const int b = (a + 1) % 3;
    const int c = (a + 2) % 3;
    const double across = axis.at(b) * point.at(c) - axis.at(c) * point.at(b);
    placed.at(a) =
        translation.at(a) + scale * (cosine * point.at(a) + sine * across + (1 - cosine) * along * axis.at(a));
  }
  return placed;
}

std::vector<scenario::Option> with_placement(std::vector<scenario::Option> keys) {
  using namespace scenario::declare;
  keys.insert(keys.end(), {number("scale", "Multiplies a surface's coordinates.").defaults_to("1"),
                           section("rotate", "Then turns it about the origin.",
                                   {numbers("axis", "The axis to turn about.").defaults_to("[0, 0, 1]"),
                                    number("angle", "In radians, by the right-hand rule.")}),
                           numbers("translate", "Then moves it.").defaults_to("[0, 0, 0]")});
  return keys;
}

Placement read_placement(const scenario::Setting& section, const formula::Scope& constants) {
  const scenario::Setting translate = section["translate"];
  const scenario::Setting rotate = section["rotate"];
  Placement placement{.scale = section["scale"].positive(constants),
                      .translation = read_point(translate, translate.items().size() == 2 ? 2 : 3, constants)};
  if (!rotate.is_given()) return placement;
  const double angle = rotate["angle"].number(constants);
  placement.cosine = std::cos(angle);
  placement.sine = std::sin(angle);
  placement.axis = read_point(rotate["axis"], 3, constants);
  const double length = std::hypot(placement.axis[0], placement.axis[1], placement.axis[2]);
  if (length == 0) rotate["axis"].fail("has no direction; give one such as [0, 0, 1]");
  for (double& component : placement.axis) component /= length;
  return placement;
}

Placement::Point read_point(const scenario::Setting& point, int dimensions, const formula::Scope& constants) {
  const auto vector = scenario::read_vector(point, dimensions, constants);
  if (!std::ranges::all_of(vector, &formula::Expression::is_constant)) point.fail("must be fixed numbers");
  return {vector[0]->value, vector[1]->value, vector[2]->value};
}

}  // namespace sim::io
