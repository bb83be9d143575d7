#pragma once

#include "sets/engine.hpp"

namespace sim::objects {

scenario::Option options();
// It runs those of `kernels` that are over its own sets, and passes over the rest.
std::unique_ptr<sets::Engine> make_engine(const sets::EngineContext& context, bool is_alone);
sets::StepLimit largest_step(const scenario::Stages& stages);

}  // namespace sim::objects
