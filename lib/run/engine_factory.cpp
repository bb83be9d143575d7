#include "run/engine_factory.hpp"

#include "core/text.hpp"
#include "ensemble/clock.hpp"
#include "ensemble/engine.hpp"
#include "ensemble/options.hpp"
#include "lattice/choices.hpp"
#include "lattice/engine.hpp"
#include "lattice/options.hpp"
#include "particles/engine.hpp"
#include "particles/options.hpp"

namespace sim::run {

std::span<const EngineKind> engine_kinds() {
  static const EngineKind kinds[] = {
      {"lattice", "MLUPS", lattice::options, lattice::largest_step, lattice::make_engine},
      {"particles",
       "million particle-steps/s",
       particles::options,
       particles::largest_step,
       particles::make_engine,
       {particles::part_names.begin(), particles::part_names.end()}},
      {"ensemble", "million system-steps/s", ensemble::options, ensemble::choose_tick, ensemble::make_engine},
  };
  return kinds;
}

const EngineKind& engine_named_by(const scenario::Node& root) {
  std::vector<std::string> names;
  const EngineKind* named = nullptr;
  for (const EngineKind& kind : engine_kinds()) {
    names.push_back(kind.name);
    const scenario::Node* section = root.find(kind.name);
    if (section != nullptr && named != nullptr) {
      throw InputError(section->key_position, "running '" + kind.name + "' with '" + named->name +
                                                  "' is not built yet in this version of sim; keep one");
    }
    if (section != nullptr) named = &kind;
  }
  if (named != nullptr) return *named;
  throw InputError(root.position, "there is nothing to simulate; add a section named " + join(names, " or "));
}

}  // namespace sim::run
