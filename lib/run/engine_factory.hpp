#pragma once

#include <memory>
#include <span>

#include "sets/engine.hpp"

namespace sim::run {

// An engine that a scenario can ask for, by a section of the same name.
struct EngineKind {
  std::string name;
  std::string rate_unit;  // a million element updates a second
  scenario::Option (*options)();
  // For a scenario with no time.dt.
  sets::StepLimit (*largest_step)(const scenario::Stages&);
  std::unique_ptr<sets::Engine> (*make)(const sets::EngineContext&);
  std::vector<std::string> parts;  // of its work, that `compute` can place apart
  // What formulas of time ask of that step, once it has given the run a duration.
  sets::StepLimit (*resolving_step)(const scenario::Stages&, double duration) = nullptr;
};

std::span<const EngineKind> engine_kinds();
const EngineKind& engine_named_by(const scenario::Node& root);

}  // namespace sim::run
