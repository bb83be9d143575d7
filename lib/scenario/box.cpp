#include "scenario/box.hpp"

#include <fmt/core.h>

namespace sim::scenario {

Option box_options() {
  using namespace declare;
  return section("box", "The region that is simulated.",
                 {numbers("size", "The length along each axis. Two lengths make the box 2-D."),
                  numbers("origin", "The lowest corner.").defaults_to("[0, 0, 0]"),
                  list("periodic", "The axes that wrap around; all of them if left out. `[]` closes the box.",
                       choice("", "", {axis_names.begin(), axis_names.end()}))})
      .fixed();
}

Box read_box(const Stage& stage) {
  const Setting settings = stage["box"];
  Box box{.dimensions = static_cast<int>(settings["size"].node().children.size())};
  if (box.dimensions != 2 && box.dimensions != 3) settings["size"].fail("needs two lengths for 2-D, or three for 3-D");
  const auto origin = read_vector(settings["origin"], box.dimensions, stage.constants());
  for (int axis = 0; axis < box.dimensions; ++axis) {
    box.size.at(axis) = settings["size"].items()[axis].positive(stage.constants());
    box.origin.at(axis) = origin.at(axis)->value;
    box.periodic.at(axis) = !settings["periodic"].is_given();
  }
  for (const Setting& name : settings["periodic"].items()) {
    const int axis = name.text()[0] - 'x';
    if (axis >= box.dimensions) name.fail("names z, but the box is 2-D");
    box.periodic.at(axis) = true;
  }
  return box;
}

std::array<formula::Expression, 3> read_vector(const Setting& vector, int dimensions, const formula::Scope& scope) {
  const std::vector<Setting> items = vector.items();
  if (items.size() != 3 && std::ssize(items) != dimensions) {
    vector.fail(fmt::format("needs {} components, but has {}", dimensions, items.size()));
  }
  std::array<formula::Expression, 3> components;
  for (std::size_t axis = 0; axis < items.size(); ++axis) components.at(axis) = items[axis].expression(scope);
  if (dimensions == 2 && !components[2].is_zero()) vector.fail("has a third component, but the box is 2-D");
  return components;
}

}  // namespace sim::scenario
