#include "run/engine_factory.hpp"

#include "core/text.hpp"
#include "ensemble/clock.hpp"
#include "ensemble/engine.hpp"
#include "ensemble/options.hpp"
#include "lattice/choices.hpp"
#include "lattice/engine.hpp"
#include "lattice/options.hpp"
#include "objects/engine.hpp"
#include "particles/engine.hpp"
#include "particles/options.hpp"
#include "run/assembly.hpp"

namespace sim::run {
namespace {

template <EngineMaker MakePhysics>
std::unique_ptr<sets::Engine> assembled(const sets::EngineContext& context) {
  return assemble(MakePhysics, context);
}

}  // namespace

std::span<const EngineKind> engine_kinds() {
  static const EngineKind kinds[] = {
      {"lattice", "MLUPS", lattice::options, lattice::largest_step, assembled<lattice::make_engine>},
      {"particles",
       "million particle-steps/s",
       particles::options,
       particles::largest_step,
       assembled<particles::make_engine>,
       {particles::part_names.begin(), particles::part_names.end()}},
      {"ensemble", "million system-steps/s", ensemble::options, ensemble::choose_tick,
       assembled<ensemble::make_engine>},
      {"objects", "million object-steps/s", objects::options, objects::largest_step, assembled<nullptr>},
  };
  return kinds;
}

const EngineKind& engine_named_by(const scenario::Node& root) {
  std::vector<std::string> names;
  const EngineKind* named = nullptr;
  for (const EngineKind& kind : engine_kinds()) {
    names.push_back(kind.name);
    // They come last, and go beside any other engine.
    if (kind.name == "objects" && named != nullptr) break;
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
