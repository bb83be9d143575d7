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

Box read_box(const Stage& stage, const std::optional<Box>& brought) {
  const Setting settings = stage["box"];
  Box box = brought.value_or(Box{.periodic = {true, true, true}});
  if (!brought || settings["size"].is_given()) {
    box.dimensions = static_cast<int>(settings["size"].node().children.size());
    if (box.dimensions != 2 && box.dimensions != 3)
      settings["size"].fail("needs two lengths for 2-D, or three for 3-D");
    for (int axis = 0; axis < box.dimensions; ++axis)
      box.size.at(axis) = settings["size"].items()[axis].positive(stage.constants());
  }
  const auto origin = read_vector(settings["origin"], box.dimensions, stage.constants());
  if (settings["origin"].is_given()) box.origin = {origin[0]->value, origin[1]->value, origin[2]->value};
  if (settings["periodic"].is_given()) box.periodic = {};
  if (box.dimensions == 2)
    box = {2, {box.size[0], box.size[1]}, {box.origin[0], box.origin[1]}, {box.periodic[0], box.periodic[1]}};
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
