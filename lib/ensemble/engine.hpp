#pragma once

#include <memory>

#include "sets/engine.hpp"

namespace sim::ensemble {

std::unique_ptr<sets::Engine> make_engine(const sets::EngineContext& context);

}  // namespace sim::ensemble
