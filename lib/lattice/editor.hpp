#pragma once

#include "lattice/cells.hpp"
#include "sets/editor.hpp"

namespace sim::lattice {

// What the engine does around a kernel that changes the flow or a scalar. Each is told whether the mass changes.
struct EditHooks {
  std::function<void(bool changes_mass)> before;
  std::function<void(bool changes_mass)> after;
};

std::unique_ptr<sets::Editor> make_editor(const Cells& cells, const std::vector<sets::Set>& sets, EditHooks hooks);

// Whether any kernel assigns the flow or a scalar.
bool has_edited_flow(const scenario::Stages& stages);

}  // namespace sim::lattice
