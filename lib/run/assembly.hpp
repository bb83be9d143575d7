#pragma once

#include "sets/engine.hpp"

namespace sim::run {

using EngineMaker = std::unique_ptr<sets::Engine> (*)(const sets::EngineContext&);

// The engine of a scenario's physics, with its `objects` beside it and its `kernels` between the steps. With neither,
// that is the engine itself. `make_physics` is null for objects alone.
std::unique_ptr<sets::Engine> assemble(EngineMaker make_physics, const sets::EngineContext& context);

// Of what `assemble` returned: the engine that it was built around, and how many objects are beside that.
sets::Engine& main_engine(sets::Engine& assembled);
Int64 objects_beside(const sets::Engine& assembled);

}  // namespace sim::run
