#pragma once

#include <memory>

#include "sets/engine.hpp"

namespace sim::lattice {

std::unique_ptr<sets::Engine> make_engine(const sets::EngineContext& context);

}  // namespace sim::lattice
