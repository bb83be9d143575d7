#include "run/engine_factory.hpp"

#include "core/text.hpp"
#include "ensemble/clock.hpp"
#include "ensemble/engine.hpp"
#include "ensemble/options.hpp"
#include "lattice/choices.hpp"
#include "lattice/engine.hpp"
#include "lattice/options.hpp"

namespace sim::run {

std::span<const EngineKind> engine_kinds() {
  static const EngineKind kinds[] = {
      {"lattice", "MLUPS", lattice::options, lattice::largest_step, lattice::make_engine},
      {"ensemble", "million system-steps/s", ensemble::options, ensemble::choose_tick, ensemble::make_engine},
  };
  return kinds;
}

const EngineKind& engine_named_by(const scenario::Node& root) {
  std::vector<std::string> names;
  for (const EngineKind& kind : engine_kinds()) {
    if (root.find(kind.name) != nullptr) return kind;
    names.push_back(kind.name);
  }
  throw InputError(root.position, "there is nothing to simulate; add a section named " + join(names, " or "));
}

}  // namespace sim::run
