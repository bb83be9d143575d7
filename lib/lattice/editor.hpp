#pragma once

#include "lattice/cells.hpp"
#include "sets/editor.hpp"

namespace sim::lattice {

// How far past a cut a kernel may read: the vorticity at the end of at()'s reach needs one more cell.
constexpr int kernel_layers = formula::halo + 1;

// What the engine does around a kernel.
struct EditHooks {
  std::function<void()> before_looking_around;
  // If it changes the flow or a scalar.
  std::function<void(bool changes_mass)> before;
  std::function<void(bool changes_mass)> after;
};

std::unique_ptr<sets::Editor> make_editor(const Cells& cells, sets::UserFields& fields,
                                          const std::vector<sets::Set>& sets, EditHooks hooks);

// Whether any kernel assigns the flow or a scalar.
bool has_edited_flow(const scenario::Stages& stages);

}  // namespace sim::lattice
